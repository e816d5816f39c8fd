/* The options to be mutated: from a list, or inferred from the configuration. */
#pragma once

#include "misconf/config.h"
#include "misconf/constraint.h"
#include "misconf/value.h"

#define OPTIONS_FORMAT "sysfault-options"
#define OPTIONS_VERSION 1

struct config_option {
	char *key, *type;
	char *section, *first_word;	/* may be NULL; see struct locator */
	struct parts parts;		/* of the valid value */
	struct constraints constraints; /* one for each part */
	bool read_back;
	struct entry_ref ref; /* the entry that sets it or has it commented out; or none */
	char *omitted;	      /* why it cannot be mutated; or NULL */
};

struct config_options {
	VEC(struct config_option) list;
};

/* These validate one entry, or a list, in the format of a target's "options". */
int option_check(struct json_cursor entry, struct error *err);
int options_check(struct json_cursor list, struct error *err);
/* The target's option list, with the file's values; without a list, every option in the file. */
int options_gather(const struct config *config, struct config_options *out, struct error *err);
void options_free(struct config_options *options);

static inline struct locator option_locator(const struct config_option *option)
{
	return (struct locator){ option->key, option->section, option->first_word };
}

/* Whether a mutant replaces a line of the file, and does not add one. */
bool option_is_set(const struct config *config, const struct config_option *option);
