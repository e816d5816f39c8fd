/*
 * What an experiment did and saw, already judged. It is saved as experiment.json in the
 * experiment's folder. Every time counts from the start of the experiment.
 */
#pragma once

#include "base/codec.h"

#define EXPERIMENT_RESULT_FILE "experiment.json"
#define EXPERIMENT_RESULT_FORMAT "sysfault-experiment-result"
#define EXPERIMENT_RESULT_VERSION 1

enum attempt_outcome {
	ATTEMPT_OK,
	ATTEMPT_FAILED,
	ATTEMPT_ALLOWED, /* it failed, and may_fail, must_fail or recover_within allows that */
};

/* One request, connection or command of a probe. */
struct probe_attempt {
	uint64_t start_ns, latency_ns;
	int phase; /* an index; -1 for the check before the first phase */
	enum attempt_outcome outcome;
	char *error; /* of a failure: "status 503", "no answer within 500ms" */
};

struct probe_history {
	char *name;
	char *description; /* "GET http://127.0.0.1:8080/orders" */
	uint64_t every_ns, within_ns;
	VEC(struct probe_attempt) attempts; /* in the order in which they ended */
};

/* One probe in one phase. */
struct probe_tally {
	uint64_t ok, failed; /* `failed` includes `allowed` */
	uint64_t allowed;
	uint64_t p50_ns, p95_ns, p99_ns, max_ns; /* of the attempts that succeeded */
	bool may_fail, must_fail;
	bool recovered;	      /* with recover_within: it failed, and then held until the end */
	uint64_t recovery_ns; /* from the last change of the faults before that */
	bool passed;
	char *reason; /* if it did not pass: "4 of 50 attempts failed: status 500" */
};

enum experiment_fault_kind {
	EXPERIMENT_RULE,
	EXPERIMENT_CONDITION,
	EXPERIMENT_KILL,
	EXPERIMENT_PAUSE,
};

/* A time during which a fault held on one instance of its target. A kill has no length. */
struct fault_span {
	char *instance;
	uint64_t start_ns, end_ns;
};

struct fault_history {
	enum experiment_fault_kind kind;
	char *target; /* its name in the file */
	char *text;   /* "peer-down:peer=:5432", "kill SIGKILL", "pause" */
	uint64_t fired;
	char *unfired_reason; /* a phrase; may be NULL */
	VEC(struct fault_span) spans;
};

/*
 * The output of `trace --json` for one instance of a target in one phase. Its rules are the phase's
 * rules and conditions on that target, in their order.
 */
struct saved_trace {
	char *file; /* relative to the folder: "traces/2-app-1.jsonl" */
	char *target, *instance;
	uint64_t start_ns; /* the trace's own times count from here */
};

enum phase_state {
	PHASE_NOT_RUN,
	PHASE_ABORTED,
	PHASE_PASSED,
	PHASE_FAILED,
};

struct phase_result {
	char *name;
	enum phase_state state;
	struct strings reasons; /* why it did not pass; each names its probe or fault */
	uint64_t planned_ns, start_ns, end_ns, recover_within_ns;
	VEC(struct fault_history) faults;
	VEC(struct probe_tally) probes; /* as the experiment's; empty if the phase did not run */
	VEC(struct saved_trace) traces;
};

/* One run of a container, unit or process. A restart ends one instance and starts another. */
struct instance_history {
	char *target, *name;
	uint64_t start_ns; /* 0 if it ran before the experiment */
	bool ended;
	uint64_t end_ns;
};

struct experiment_result {
	char *name, *file, *command; /* `command` repeats the experiment */
	char *started;		     /* ISO 8601, in UTC */
	char *host, *kernel, *sysfault_version;
	uint64_t duration_ns;
	bool passed, aborted;
	char *abort_reason;
	struct strings warnings;
	VEC(struct probe_history) probes;
	VEC(struct phase_result) phases;
	VEC(struct instance_history) instances;
};

extern const struct codec probe_tally_codec, fault_history_codec, instance_history_codec;

uint64_t phase_fired(const struct phase_result *phase);
const char *phase_state_name(enum phase_state state);
const char *experiment_fault_kind_name(enum experiment_fault_kind kind);

int experiment_result_save(const struct experiment_result *result, const char *folder,
			   struct error *err);
/* `out` starts zeroed, and needs experiment_result_free even after a failure. */
int experiment_result_load(const char *folder, struct experiment_result *out, struct error *err);
void experiment_result_free(struct experiment_result *result);
