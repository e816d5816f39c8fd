#include "cli/commands.h"
#include "cli/message.h"
#include "session/probe.h"

#include <stdio.h>

static int dispatch(char **args, struct error *err)
{
	bool help = strcmp(args[0], "--help") == 0 || strcmp(args[0], "-h") == 0;

	if (strcmp(args[0], PROBE_ARGUMENT) == 0)
		return probe_child();
	if (strcmp(args[0], "--version") == 0) {
		puts("sysfault " SYSFAULT_VERSION);
		return 0;
	}
	const struct command *command = commands_find(help ? "help" : args[0], err);

	return command ? command->run(args + 1, err) : -1;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };

	if (argc < 2) {
		commands_print_overview(stderr);
		return EXIT_SYSFAULT;
	}
	int status = dispatch(argv + 1, &err);

	if (status < 0)
		message_error(&err);
	return message_finish(status < 0 ? EXIT_SYSFAULT : status);
}
