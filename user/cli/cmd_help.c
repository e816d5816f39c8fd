#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/man_page.h"

struct settings {
	bool man;
	const char *shell;
};

extern const struct command help_command;

static int print_completion(const char *shell, struct error *err)
{
	if (strcasecmp(shell, "bash") == 0)
		completion_print_bash();
	else if (strcasecmp(shell, "zsh") == 0)
		completion_print_zsh();
	else
		return error_set(err, "--completion: \"%s\" is neither bash nor zsh", shell);
	return 0;
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings names = { 0 };
	struct settings settings = { 0 };

	if (command_parse(&help_command, args, &settings, &names, err) < 0)
		return -1;
	if (settings.shell)
		return print_completion(settings.shell, err);
	if (!names.count && settings.man)
		man_page_print_overview();
	else if (!names.count)
		commands_print_overview(stdout);
	VEC_EACH(name, &names) {
		const struct command *command = commands_find(*name, err);

		if (!command)
			return -1;
		(settings.man ? man_page_print : command_print_help)(command);
	}
	return 0;
}

static const struct option_row options[] = {
	{ 0, "man", NULL, option_flag, offsetof(struct settings, man),
	  "Print the page as source for man." },
	{ 0, "completion", "bash|zsh", option_text, offsetof(struct settings, shell),
	  "Print that shell's completion script." },
	{ 0 },
};

const struct command help_command = {
	.name = "help",
	.summary = "print a command's manual page, or a shell's completion",
	.synopsis = "[--man] [COMMAND] | --completion bash|zsh",
	.description = "Prints the page of COMMAND, or the list of commands.",
	.groups = { { options, 0 } },
	.run = run,
};
