/* Puts a mutant in place. Only for the init of a sandbox, where all writes are thrown away. */
#pragma once

#include "target/target.h"

struct applied_mutant {
	VEC(int) files; /* that were changed, still open */
	char *path;	/* of the first */
	size_t line;
};

/* `spec` is as in plan.h. What `out` holds lasts until the init exits. */
int mutant_apply(const struct target *target, struct json_object *spec, struct applied_mutant *out,
		 struct error *err);
/* Whether any process has read one of the files since. */
bool mutant_was_read(const struct applied_mutant *applied);
/* The rule that keeps even root out of FIXTURE_LOCKED, and that path; or NULL if none is needed. */
const char *mutant_fault_rule(struct json_object *spec, const char **path);
