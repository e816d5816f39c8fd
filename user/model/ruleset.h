/* A set of rules that are active together. */
#pragma once

#include "model/rule_parse.h"

/* --start-after. A call before the start gets no fault and is not counted. */
struct fault_start {
	bool after_loader; /* in each program that is started */
	bool given;	   /* by the user */
	uint64_t delay_ns;
};

struct ruleset {
	VEC(struct rule) rules; /* where two fire on one call, the later one wins */
	uint64_t seed;		/* of prob= */
	struct fault_start start;
};

/* Parses and appends a rule. `origin` says where it was written, and prefixes any error. */
struct rule *ruleset_add(struct ruleset *set, const char *text, enum rule_spelling spelling,
			 const char *origin, struct error *err);
/* Adds -P and --except to every rule from `first` on. */
void ruleset_add_paths(struct ruleset *set, size_t first, const struct strings *paths,
		       const struct strings *except);
/*
 * Makes the paths absolute, as this process sees them. A path through a symlink is kept in both
 * forms: names are compared as written, and descriptors by their resolved path. A rule is resolved
 * only once, so it must have all its paths by then.
 */
void ruleset_resolve_paths(struct ruleset *set);
/* Adds the globs that match what such paths do. `typed` may be NULL. */
void paths_to_globs(const struct strings *typed, struct strings *globs);
/* Adds the forms of one path, as it was typed, to `out`. `context` is the caller's. */
typedef void path_resolver(const void *context, const char *typed, struct strings *out);
/* As ruleset_resolve_paths, for another view of the files. */
void ruleset_resolve_paths_with(struct ruleset *set, path_resolver *resolve, const void *context);
/* The enum sf_feature flags that eBPF must be loaded with. */
unsigned ruleset_features(const struct ruleset *set);
/* Every call that some rule names. */
struct call_set ruleset_calls(const struct ruleset *set);
void ruleset_free(struct ruleset *set);
