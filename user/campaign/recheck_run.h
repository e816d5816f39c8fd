/* Runs the jobs of a recheck, and gives each finding its status. */
#pragma once

#include "campaign/recheck_jobs.h"
#include "model/recheck.h"

int recheck_run(struct store *store, struct pool *pool, struct symbols *symbols,
		struct recheck_jobs *jobs, struct recheck *out, struct error *err);
