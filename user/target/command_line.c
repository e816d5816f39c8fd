#include "target/command_line.h"

#include "base/path.h"
#include "base/quote.h"
#include "target/test_command.h"

#include <unistd.h>

bool target_runs_outside(const struct target *target)
{
	return !target_is_server(target) && !target->root && !target->user &&
	       !target->files.list.count && !target->prepare.list.count &&
	       !target->setup.list.count && access(target->directory, X_OK) == 0;
}

/* Whether a shell would run something of its own in place of the program. */
static bool is_built_in(const char *program)
{
	static const char *const names[] = { "[",   "echo", "false", "kill", "printf",
					     "pwd", "test", "time",  "true" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(program, names[i]) == 0)
			return true;
	return false;
}

static char *command_of(const struct target *target, const struct strings *prefix)
{
	AUTO(strings_free) struct strings argv = { 0 };
	AUTO_FREE char *go_flags = test_go_flags(target);

	if (target->environment.count || go_flags ||
	    (!prefix->count && is_built_in(target->argv.items[0])))
		strings_add(&argv, "env");
	strings_add_all(&argv, &target->environment);
	if (go_flags)
		strings_take(&argv, xformat("GOFLAGS=%s", go_flags));
	strings_add_all(&argv, prefix);
	strings_add_all(&argv, &target->argv);
	return quote_command(&argv);
}

char *target_command_line(const struct target *target, const char *before,
			  const struct strings *prefix, const char *after)
{
	AUTO_FREE char *here = path_absolute(".");
	AUTO_FREE char *command = command_of(target, prefix);
	bool elsewhere = strcmp(here, target->directory) != 0;
	struct text line = { 0 };

	text_add(&line, elsewhere || *before ? "(" : "");
	if (elsewhere) {
		text_add(&line, "cd ");
		quote_shell(&line, target->directory);
		text_add(&line, *before ? " || exit; " : " && ");
	}
	text_format(&line, "%s%s", before, command);
	if (target->input) {
		text_add(&line, " < ");
		quote_shell(&line, display_path(target, target->input));
	}
	text_format(&line, "%s%s", after, elsewhere || *before ? ")" : "");
	return text_take(&line);
}
