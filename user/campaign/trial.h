/* Runs one trial of a plan, judges it, and writes its record. */
#pragma once

#include "campaign/runner.h"
#include "judge/judge.h"

/* It starts zeroed but for `runner` and `spec`, and needs trial_free. */
struct trial {
	struct runner *runner;
	struct json_object *spec; /* see faults/plan.h */
	struct ruleset rules;
	bool use_ebpf;
	struct run_result run;
	struct judgement judgement;
};

/* Parses the rules and picks the engine. Fails with EOPNOTSUPP if a named one cannot carry them
 * out. */
int trial_prepare(struct trial *trial, struct error *err);
/* `play` has its watch, its engine and perhaps a prefix. What an earlier run showed is replaced. */
int trial_play(struct trial *trial, struct run_spec play, bool thorough, struct error *err);
/* The usual run, with all that it takes to be sure of the verdict. */
int trial_run(struct trial *trial, bool thorough, struct error *err);
/* {"record": ..., "stdout": ..., "stderr": ...} */
struct json_object *trial_result(const struct trial *trial);
/* Parts of that: how the run ended and how long it took; and the two streams. */
void trial_put_run(const struct trial *trial, struct json_object *record);
void trial_put_output(const struct trial *trial, struct json_object *result);
/* Adds the stacks of the fault, and of a crash or a hang, as far as the run showed them. */
void trial_put_stacks(const struct trial *trial, struct json_object *record);
void trial_free(struct trial *trial);
