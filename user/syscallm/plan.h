/*
 * Writes a plan: samples the possible trials, draws random baselines, and marks the documented
 * values.
 */
#pragma once

#include "errorload/man_page.h"
#include "syscallm/enumerate.h"
#include "syscallm/sample.h"
#include "syscallm/write.h"

#define PLAN_LIMIT UINT64_C(100000000) /* trials written */

struct pipeline_options {
	uint64_t sample;	   /* or 0 */
	double confidence, margin; /* fractions; or 0 */
	bool per_run;		   /* a sample of each run; runs in one directory get equal ones */
	uint64_t seed;
	enum random_mode baseline;
};

struct pipeline_counts {
	uint64_t marks[DOCUMENTED_YES + 1]; /* trials, by enum documented */
};

int pipeline_run(const struct space *space, const struct pipeline_options *options,
		 struct man_pages *man_pages, struct plan_output *output,
		 struct pipeline_counts *totals, struct error *err);
