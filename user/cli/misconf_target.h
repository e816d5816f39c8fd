/* Loads a target for `sysfault misconf`, and applies the command line's overrides. */
#pragma once

#include "target/source.h"

/* Each string may be NULL. All but `ceit` override the target's settings. */
struct misconf_request {
	const char *ceit;
	const char *file, *syntax, *delimiter, *lens, *section;
	const char *options; /* a file */
	bool infer;	     /* ignore the target's own option list */
};

/*
 * `source` names the target, unless `request->ceit` does. `generators` gets the default generators.
 * `out` is as in target_from_json.
 */
int misconf_target_load(const struct misconf_request *request, const struct target_source *source,
			struct target *out, unsigned *generators, struct error *err);
