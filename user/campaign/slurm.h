/* Submits the shards of a planned campaign to Slurm: a job array, and a merge that waits for it. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct slurm_request {
	const char *directory; /* that holds the plan */
	uint64_t count;
	uint64_t workers; /* of each shard, if `head` sets them; or 0 */
	/* A shard's command, before and after the place where more options can go. */
	const struct strings *head, *tail;
	const struct strings *merge; /* the merge's command, less its directories */
};

struct slurm_jobs {
	uint64_t array, merge;
};

/* Fails if there is no sbatch, or if the cluster takes no array of `count` shards. */
int slurm_check(uint64_t count, struct error *err);
int slurm_submit(const struct slurm_request *request, struct slurm_jobs *out, struct error *err);
