/* Writes planned trials, one at a time, in one of three formats. */
#pragma once

#include "base/atomic_file.h"
#include "errorload/errorload.h"

enum plan_format {
	PLAN_SYSFAULT, /* an errorload */
	PLAN_SYSCALLM, /* a directory with a configuration for each trial */
	PLAN_STRACE,   /* an expression on each line */
};

struct planned_trial {
	const char *directory; /* of its run; may be "" */
	struct fault_value value;
	uint64_t invocation, number;
	bool is_random;
	enum documented documented;
};

struct plan_output {
	enum plan_format format;
	const char *path;
	struct atomic_file file;
	uint64_t trials, bytes;
};

/* `format` and `path` are set. `note` says how the plan was made. */
int plan_output_open(struct plan_output *output, const char *note, struct error *err);
/* Fails if the directory already has SyscaLLM configurations, since two plans would be mixed. */
int plan_output_check_dir(const struct plan_output *output, const char *directory,
			  struct error *err);
int plan_output_add(struct plan_output *output, const struct planned_trial *trial,
		    struct error *err);
/*
 * Records the size of the sample for the runs in `directory`, where the format has a place for it.
 */
int plan_output_sample_size(const struct plan_output *output, const char *directory, uint64_t size,
			    struct error *err);
int plan_output_finish(struct plan_output *output, struct error *err);
void plan_output_free(struct plan_output *output);
