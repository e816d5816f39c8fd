/* One trial in a worker: its faults, its latest run, and the result of judging that run. */
#pragma once

#include "judge/exits.h"
#include "trial/scenario.h"

struct trial {
	const struct trial_spec *spec;
	const struct trial_source_ops *source;
	const struct run_env *env;
	struct scenario *scenario;
	struct fault_set faults;
	bool use_ebpf;

	struct run_result run;
	struct trial_result result;
	bool needs_history; /* only a run `with_history` can settle and explain that result */
	bool is_confirming; /* that run had `extended` timeouts */
	bool may_be_timing; /* its result is wrong only in numbers, or in the order of lines */
};

/* How to make one run. A zeroed one gives the trial's first run. */
struct run_options {
	bool extended;	 /* with the longer timeouts of confirming */
	bool on_ptrace;	 /* whatever the trial's engine is */
	unsigned record; /* enum run_record; 0 for what a verdict needs */
	/* A command that runs the target and injects the faults in sysfault's place; or NULL. */
	const struct strings *prefix;
	bool with_history;	       /* records the operations on files, with all details */
	const char *extract, *keep_as; /* as in struct run_spec */
};

/*
 * Parses the faults and picks the engine. Fails with EOPNOTSUPP if an engine that the user named
 * cannot inject them. `trial` starts zeroed, and needs trial_close even after a failure.
 */
int trial_open(struct trial *trial, struct scenarios *scenarios,
	       const struct trial_source_ops *source, const struct trial_spec *spec,
	       struct error *err);
void trial_close(struct trial *trial);

/* Runs and judges the trial. This replaces `run` and `result`. */
int trial_run(struct trial *trial, struct run_options options, struct error *err);
/* The same with exactly one run, even if its result needs another. */
int trial_run_once(struct trial *trial, struct run_options options, struct error *err);
/*
 * Runs it again only for evidence, and leaves `result` as it is. Returns whether that run had the
 * same verdict; if so, `again` is its result. `again` needs freeing either way.
 */
bool trial_repeat(struct trial *trial, struct run_options options, struct trial_result *again);

/*
 * eBPF records no stacks in a campaign, and findings are grouped by them. If the result is a
 * finding that lacks one, this reruns the trial under ptrace to take it.
 */
void trial_add_missing_stacks(struct trial *trial);

/*
 * Whether a run that differs from these calls for one more of them. They may all have come within
 * another second than the trial, or agreed by chance. A finding is never confirmed without one.
 */
bool trial_needs_fresh_run(const struct trial *trial, const struct golden_runs *runs);

/* The arguments of the functions in judge/. */
struct judge_input trial_judge_input(const struct trial *trial);
