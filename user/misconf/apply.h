/* Puts a mutant in place. Only for the init of a sandbox, where all writes are discarded. */
#pragma once

#include "model/fault.h"
#include "target/target.h"

struct applied_mutant {
	VEC(int) files; /* descriptors of the files that were changed */
	char *path;	/* of the first */
	size_t line;
};

/* What `out` holds lasts until the init exits. */
int mutant_apply(const struct target *target, const struct config_fault *edit,
		 struct applied_mutant *out, struct error *err);
/* Whether any process has read one of the files since. */
bool mutant_was_read(const struct applied_mutant *applied);

/* The rule that keeps even root out of FIXTURE_LOCKED, and that path; NULL if none is needed. */
const char *mutant_fault_rule(const struct config_fault *edit, const char **path);
