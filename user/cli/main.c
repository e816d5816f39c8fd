#include "base/suggest.h"
#include "cli/command.h"
#include "cli/message.h"
#include "engine/probe.h"

#include <stdio.h>

#define COMMAND(name) extern const struct command name##_command;
#include "commands.inc"
#undef COMMAND

#define COMMAND(name) &name##_command,
static const struct command *const commands[] = {
#include "commands.inc"
};

static void print_overview(FILE *out)
{
	fputs("NAME\n    sysfault - run a program's error paths before production does\n\n"
	      "SYNOPSIS\n    sysfault COMMAND [OPTION]...\n    sysfault COMMAND --help\n"
	      "    sysfault --version\n\nCOMMANDS\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(out, "    %-10s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nEXIT STATUS\n    sysfault's own failures exit with 125. See each command for the "
	      "rest.\n",
	      out);
}

static const struct command *find_command(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
		suggestion_offer(&nearest, commands[i]->name);
	}
	error_fill(err, EINVAL, "unknown command \"%s\"", name);
	suggestion_hint(&nearest, "see `sysfault --help`", err);
	return NULL;
}

static int dispatch(char **args, struct error *err)
{
	bool help = strcmp(args[0], "--help") == 0 || strcmp(args[0], "-h") == 0 ||
		    strcmp(args[0], "help") == 0;

	if (strcmp(args[0], PROBE_ARGUMENT) == 0)
		return probe_child();
	if (strcmp(args[0], "--version") == 0) {
		puts("sysfault " SYSFAULT_VERSION);
		return 0;
	}
	if (help && !args[1]) {
		print_overview(stdout);
		return 0;
	}
	const struct command *command = find_command(args[help], err);

	if (!command)
		return -1;
	if (!help)
		return command->run(args + 1, err);
	command_print_help(command);
	return 0;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_SYSFAULT;
	}
	int status = dispatch(argv + 1, &err);

	if (status < 0)
		message_error(&err);
	return message_finish(status < 0 ? EXIT_SYSFAULT : status);
}
