/*
 * Enumerates the trials that some faults and a profile allow: each value at each invocation of its
 * call. The trials are stored as rows of consecutive invocations, never one by one.
 */
#pragma once

#include "errorload/errorload.h"
#include "syscallm/counts.h"

#define STRACE_LAST_INVOCATION 65534 /* strace rejects a higher when=N..N */

struct space_row {
	size_t run;
	struct fault_value value;
	uint64_t invocation, count; /* the first, from 1; and how many */
	uint64_t number;	    /* in the first trial's id, CALL_NUMBER; the rest follow */
};

/* The faults of one directory. */
struct space_run {
	char *directory;
	uint64_t size; /* in trials */
};

struct space {
	VEC(struct space_row) rows; /* by run, call and number */
	VEC(struct space_run) runs; /* just one, with no name, unless directories are kept apart */
	uint64_t size;
};

struct space_options {
	bool keeps_dirs;
	bool for_strace; /* or for sysfault, counting over the whole target */
};

/*
 * `faults` is as for errorload_read_faults. The v-th value of a call that is made C times has the
 * numbers (v-1)C + 1 to vC, as in SyscaLLM. A rule that names one invocation stays one trial.
 */
int space_build(const char *faults, const struct counts *counts, struct space_options options,
		struct space *out, struct strings *warnings, struct error *err);
void space_free(struct space *space);
