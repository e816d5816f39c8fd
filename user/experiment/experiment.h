/* An experiment as its file describes it; see docs/experiments.md. */
#pragma once

#include "cgroup/attach_target.h"
#include "model/experiment_result.h"
#include "model/probe.h"
#include "model/ruleset.h"

#define EXPERIMENT_MAX_TARGETS 64
#define EXPERIMENT_MAX_PROBES 64
#define EXPERIMENT_MAX_PHASES 1000
#define PHASE_MAX_FAULTS 32
#define EXPERIMENT_MAX_ATTEMPTS 250000

/* Every `const char *` belongs to the experiment's document. */
struct experiment_target {
	const char *name;
	struct attach_selector selector;
	struct json_cursor place; /* for errors */
};

enum percentile {
	P50,
	P95,
	P99,
	PERCENTILE_COUNT
};

/* What a probe must keep to in a phase, besides the attempts that may fail. */
struct thresholds {
	uint64_t max_errors;
	double max_error_percent;	       /* instead of `max_errors`; 0 for none */
	uint64_t latency_ns[PERCENTILE_COUNT]; /* 0 for none */
};

struct experiment_probe {
	const char *name;
	struct probe probe;
	uint64_t every_ns;
	uint64_t abort_after; /* 0 for never */
	struct thresholds thresholds;
};

struct experiment_fault {
	enum experiment_fault_kind kind;
	size_t target; /* an index */
	char *text;
	size_t rule; /* an index into the phase's rules for that target */
	int signal;
	/* From the start of the phase's faults. Kills come at `start_ns`, and then `every_ns`. */
	uint64_t start_ns, end_ns;
	uint64_t every_ns;
};

struct expectation {
	bool may_fail, must_fail;
	struct thresholds thresholds;
};

struct experiment_phase {
	const char *name;
	uint64_t duration_ns, recover_within_ns;
	VEC(struct experiment_fault) faults;
	VEC(struct ruleset) rules;	      /* one for each target */
	VEC(struct expectation) expectations; /* one for each probe */
};

struct experiment {
	struct json_object *document;
	const char *path;
	const char *name; /* may be NULL */
	uint64_t seed;
	VEC(struct experiment_target) targets;
	VEC(struct experiment_probe) probes;
	VEC(struct experiment_phase) phases;
};

const char *percentile_name(enum percentile percentile);
/* Whether it is a rule or a condition. */
bool fault_uses_engine(const struct experiment_fault *fault);
/* The first time from `from_ns` on at which a fault begins, ends or kills; or NEVER. */
uint64_t fault_next_change(const struct experiment_fault *fault, uint64_t from_ns);
bool phase_concerns(const struct experiment_phase *phase, size_t target);
void experiment_free(struct experiment *experiment);
