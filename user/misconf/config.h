/* A configuration: its first file and all that it includes. */
#pragma once

#include "misconf/syntax.h"
#include "target/target.h"

#define CONFIG_FILE_LIMIT ((size_t)16 << 20)
#define CONFIG_MAX_FILES 4096

struct config_file {
	char *path; /* absolute, as the target sees it */
	struct text content;
	struct parsed_config parsed;
	char *within; /* the path of the section that includes it; "" at the top level */
};

/* An entry of a file. */
struct entry_ref {
	const struct config_file *file;
	const struct entry *entry;
};

struct config {
	const struct target *target;
	struct syntax_options syntax_options;
	VEC(struct config_file *) files;
	VEC(struct entry_ref) refs; /* in the order in which the program reads them */
};

/*
 * With `inside` (a trial's sandbox), all files are read from the disk. Otherwise the target's
 * "files" and "root" are applied. `out` starts zeroed, and always needs config_free.
 */
int config_load(const struct target *target, bool inside, struct config *out, struct error *err);
/* A configuration with no file, for a list of options that is only to be shown. */
int config_without_file(const struct target *target, struct config *out, struct error *err);
void config_free(struct config *config);

static inline const struct syntax_ops *config_syntax(const struct config *config)
{
	return syntax_ops(config->syntax_options.syntax);
}

/* "http > server"; "" for the top level. */
char *config_section_path(const struct config_file *file, size_t section);
/* Whether `wanted`, such as "server", "http > server" or "main", names the section at `path`. */
bool config_section_matches(const char *path, const char *wanted);

/* How an option is found. `section` and `first_word` may be NULL. */
struct locator {
	const char *key, *section;
	const char *first_word; /* of the value; distinguishes the lines of a repeated key */
};

/* The entry that takes effect; failing that, a commented-out one; or none. */
struct entry_ref config_find(const struct config *config, const struct locator *locator);
