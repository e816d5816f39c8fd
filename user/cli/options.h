/*
 * Commands and their options are tables, which both parsing and --help read. The file cmd_NAME.c
 * defines NAME_command; the Makefile lists those files for main.c.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct option_row {
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	/* What --help calls it; NULL for an option that takes none. "[=VALUE]" may be left out. */
	const char *value;
	/* Gets the address `offset` bytes into its group's settings. */
	int (*set)(void *field, const char *value, struct error *err);
	size_t offset;
	/* NULL ends the table. Unless it says "May be repeated", a second value is refused. */
	const char *help;
};

/* Options that fill one struct, which lies `offset` bytes into the command's settings. */
struct option_group {
	const struct option_row *rows;
	size_t offset;
};

/* Lines that start with a space are printed verbatim; the others are wrapped. */
struct help_section {
	const char *title, *text;
};

struct command {
	const char *name, *summary;
	const char *synopsis; /* what follows the name */
	const char *description;
	struct option_group groups[6];
	struct help_section sections[5];
	bool takes_command; /* its options end at the first operand */
	/* Returns the exit status, or -1 with an error for main to print. */
	int (*run)(char **args, struct error *err);
};

#define OPTIONS_EACH(row, command)                                                                 \
	for (const struct option_group *group_ = (command)->groups; group_->rows; group_++)        \
		for (const struct option_row *row = group_->rows; row->help; row++)

/* Adds the words that are not options to `operands`. --help prints the page and exits. */
int command_parse(const struct command *command, char **args, void *settings,
		  struct strings *operands, struct error *err);
/* Adds the options of `args`, which has been parsed, but for those whose long name is in `names`.
 */
void command_options_without(const struct command *command, char **args,
			     const struct strings *names, struct strings *out);
/* Fills in a usage error. Returns -1. */
int command_misuse(const struct command *command, const char *what, struct error *err);
void command_print_help(const struct command *command);
bool option_needs_value(const struct option_row *row);
/* Fills in the error for two values, of which only one could count. Returns -1. */
int option_given_twice(const char *option, const char *first, const char *second,
		       struct error *err);
/* Such as "-o, --output DIR". */
char *option_spelling(const struct option_row *row);

/* Setters, by the type of their field. */
int option_flag(void *field, const char *value, struct error *err);	/* bool */
int option_text(void *field, const char *value, struct error *err);	/* const char * */
int option_list(void *field, const char *value, struct error *err);	/* struct strings */
int option_number(void *field, const char *value, struct error *err);	/* uint64_t */
int option_count(void *field, const char *value, struct error *err);	/* uint64_t, from 1 */
int option_duration(void *field, const char *value, struct error *err); /* uint64_t, in ns */
int option_size(void *field, const char *value, struct error *err);	/* uint64_t, in bytes */
