#include "cli/commands.h"

#include "base/suggest.h"

#define COMMAND(name) extern const struct command name##_command;
#include "commands.inc"
#undef COMMAND

const struct command *commands_at(size_t index)
{
#define COMMAND(name) &name##_command,
	static const struct command *const commands[] = {
#include "commands.inc"
	};

	return index < COUNT_OF(commands) ? commands[index] : NULL;
}

const struct command *commands_find(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	COMMANDS_EACH(command) {
		if (strcmp(name, command->name) == 0)
			return command;
		suggestion_offer(&nearest, command->name);
	}
	error_fill(err, EINVAL, "unknown command \"%s\"", name);
	suggestion_hint(&nearest, "see `sysfault --help`", err);
	return NULL;
}

void commands_print_overview(FILE *out)
{
	fputs("NAME\n    sysfault - " SYSFAULT_SUMMARY "\n\n"
	      "SYNOPSIS\n    sysfault COMMAND [OPTION]...\n    sysfault COMMAND --help\n"
	      "    sysfault --version\n\nCOMMANDS\n",
	      out);
	COMMANDS_EACH(command)
		fprintf(out, "    %-10s %s\n", command->name, command->summary);
	fputs("\nEXIT STATUS\n"
	      "    sysfault's own failures exit with 125. See each command for the rest.\n",
	      out);
}
