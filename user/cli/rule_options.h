/* The options that make up RULES, and --engine, for every command that takes them. */
#pragma once

#include "cli/strace_options.h"
#include "errorload/errorload.h"

struct rule_options {
	struct errorload load; /* the rules, in the order of the command line */
	struct strings paths, except;
	struct strace_options *strace; /* takes the other expressions of -e; may be NULL */
	bool has_seed, exact_paths;
	uint64_t seed;
	const char *other_seed; /* an errorload whose seed differs from an earlier one; or NULL */
};

extern const struct option_row rule_option_rows[];
extern const struct option_row engine_option_rows[]; /* fills an enum engine_choice */
extern const struct option_row start_option_rows[];  /* fills a struct fault_start */
extern const char rule_help[], condition_help[];

/* Applies -P, --except and --seed. The paths are still as they were typed. NULL on failure. */
struct ruleset *rule_options_finish(struct rule_options *options, struct error *err);
/*
 * Warns if -P names a folder and a rule has when=, or with `always` any rule. Returns whether it
 * did. `root` is that of a target with other files than ours, or NULL.
 */
bool rule_options_warn_of_folder(const struct rule_options *options, const char *root, bool always);
/* For a command. By default, conditions that would only stop its loader wait for that. */
void rule_options_set_start(struct ruleset *rules, struct fault_start start);
void rule_options_free(struct rule_options *options);

int option_engine(void *field, const char *value, struct error *err); /* enum engine_choice */
