/* Submits the shards of a planned campaign to Slurm: a job array, and a merge that waits for it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct slurm_request {
	const char *directory; /* that holds the plan */
	uint64_t count;
	/* A shard's command, before and after the place where more options can go. */
	const struct strings *head, *tail;
	const struct strings *merge; /* the merge's command, less its directories */
};

struct slurm_jobs {
	uint64_t array, merge;
};

/* Fails if there is no sbatch. */
int slurm_check(struct error *err);
int slurm_submit(const struct slurm_request *request, struct slurm_jobs *out, struct error *err);
