/* From what the user asked for to a target that has a configuration. */
#pragma once

#include "target/source.h"

/* Each text may be NULL. All but `ceit` replace what the target says. */
struct misconf_request {
	const char *ceit;
	const char *file, *syntax, *delimiter, *lens, *section;
	const char *options; /* a file */
	bool infer;	     /* the target's own list is to be left aside */
};

/*
 * `source` says which target, unless it is CeitInspector's. `generators` gets those that are meant
 * if the user names none. `out` as in target_from_json.
 */
int misconf_target_load(const struct misconf_request *request, const struct target_source *source,
			struct target *out, unsigned *generators, struct error *err);
