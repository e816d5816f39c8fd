/* Puts a mutant in place. Only for the init of a sandbox, where all writes are thrown away. */
#pragma once

#include "target/target.h"

struct planted {
	VEC(int) files; /* that were changed, still open */
	char *path;	/* of the first */
	size_t line;
};

/* `spec` is as in plan.h. What `out` holds lasts until the init exits. */
int plant_mutant(const struct target *target, struct json_object *spec, struct planted *out,
		 struct error *err);
/* Whether any process has read one of the files since. */
bool plant_was_read(const struct planted *planted);
/* The rule that keeps even root out of PROP_LOCKED, and that path; or NULL if none is needed. */
const char *plant_rule(struct json_object *spec, const char **path);
