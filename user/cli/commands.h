/* The list of all commands. */
#pragma once

#include "cli/options.h"

#include <stdio.h>

#define SYSFAULT_SUMMARY "run a program's error paths before production does"

/* In the order of their names; NULL past the last. */
const struct command *commands_at(size_t index);
#define COMMANDS_EACH(each)                                                                        \
	for (size_t index_ = 0; commands_at(index_); index_++)                                     \
		for (const struct command *each = commands_at(index_); each; each = NULL)

const struct command *commands_find(const char *name, struct error *err);
void commands_print_overview(FILE *out);
