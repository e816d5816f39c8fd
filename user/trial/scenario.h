/*
 * A scenario is a trial without its faults: a source, a workload and a list of phases. Trials of
 * one scenario share its golden runs. Each worker makes its own, when it first needs them.
 */
#pragma once

#include "run/runner.h"
#include "trial/source.h"

/* What a worker knows of a workload: above all, the runs that its trials are compared with. */
struct baseline {
	struct golden_runs golden;
	struct golden_runs twice, idle; /* see scenario_add_variant */
	struct map losing_sites;	/* the ids of those at which a trial has lost data */
	uint64_t calls, controls;	/* the calls of one run, and the control runs so far */
	bool is_shared;			/* see `shares_baseline` in a source */
};

struct scenario {
	struct scenarios *owner;
	const struct trial_source_ops *source;
	size_t workload;
	const struct phase **phases; /* ends with NULL */
	struct baseline *baseline;
	struct run_result recorded; /* see scenario_recorded_golden */
	struct run_result surveyed; /* see scenario_surveyed_golden */
	/* What a source has learnt from its further runs, so that it need not repeat them. */
	struct map repeated_sites; /* by stack id */
	struct map outcomes;	   /* by trial key; the values are freed with the scenario */
};

/* A zeroed one needs only `runner`. */
struct scenarios {
	struct runner *runner;
	VEC(struct scenario *) list;
	VEC(struct baseline *) baselines;
	unsigned golden_count;
	bool golden_failed; /* no trial can be judged, so the campaign must end */
};

/* Finds or adds the scenario of a trial. Fails if the spec names an unknown workload or phase. */
struct scenario *scenarios_find(struct scenarios *scenarios, const struct trial_source_ops *source,
				const struct trial_spec *spec, struct error *err);
void scenarios_free(struct scenarios *scenarios);

/* Completes `spec`, which has its faults, timeouts, engine and what to record, and runs it. */
int scenario_run(struct scenario *scenario, struct run_spec spec, struct run_result *out,
		 struct error *err);

/* A run with no fault; it is an error if the target fails. `spec` has its engine and what to
 * record. */
int scenario_run_golden(struct scenario *scenario, struct run_spec spec, struct run_result *out,
			struct error *err);
/* Makes as many golden runs as the source's policy asks for, unless they exist. */
int scenario_prepare(struct scenario *scenario, struct error *err);
int scenario_add_golden(struct scenario *scenario, struct error *err);
/* Pairs the run's files whose names vary with those of the golden runs, as these now are. */
void scenario_pair_names(const struct scenario *scenario, struct run_result *run);
/* Adds a run to `twice`, whose `files` are those of its rerun, or to `idle`. Either may fail. */
int scenario_add_variant(struct scenario *scenario, enum run_variant variant, struct error *err);
/* A run with no fault and with RECORD_CUTS, made once. NULL on an error. */
const struct run_result *scenario_surveyed_golden(struct scenario *scenario, struct error *err);
/* A run with no fault and with RECORD_CALLS, made once. NULL on an error. */
const struct run_result *scenario_recorded_golden(struct scenario *scenario, struct error *err);
