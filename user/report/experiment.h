/* What all reports of an experiment show: its result, and what its saved traces add to that. */
#pragma once

#include "model/experiment_result.h"
#include "report/fault_groups.h"

struct error_count {
	const char *error; /* borrowed from an attempt */
	uint64_t count;
};

/* The first few ways in which one probe failed in one phase, the most frequent first. */
struct error_counts {
	VEC(struct error_count) list;
};

/* Code that met the fault behind a failed probe. */
struct suspect {
	const struct fault_group *group;  /* it has a place */
	const struct phase_report *phase; /* an earlier one, if the failed phase has no faults */
};

struct phase_report {
	const struct phase_result *result;
	size_t number;	  /* from 1 */
	bool has_results; /* it ran, and sysfault lived to save its counts */
	struct fault_groups groups;
	VEC(struct error_counts) errors; /* for each probe */
	VEC(struct suspect) suspects;
	struct strings not_seen; /* sentences */
};

struct experiment_report {
	const struct experiment_result *result;
	VEC(struct phase_report) phases;
	char *verdict; /* "failed in 1 of 5 phases" */
};

/* Borrows the result. A trace that cannot be read becomes a sentence of `not_seen`. */
struct experiment_report experiment_report_make(const struct experiment_result *result,
						const char *folder);
void experiment_report_free(struct experiment_report *report);

bool phase_went_wrong(const struct phase_report *phase);
/* "passed", "failed", "aborted" or "not run" */
const char *phase_state_text(const struct phase_report *phase);
