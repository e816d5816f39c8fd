/* An experiment while it runs. Its times count from `zero_ns`, as the result's do. */
#pragma once

#include "cgroup/instance_feed.h"
#include "experiment/injector.h"
#include "experiment/verdict.h"
#include "experiment/view.h"

struct probe_state {
	uint64_t next_ns; /* NEVER while no attempt is planned */
	uint64_t errors_in_a_row;
	enum attempt_outcome shown;
	uint64_t shown_ns;
};

struct phase_progress {
	struct phase_times times;
	size_t waiting; /* its attempts that have not ended */
	size_t traces;
};

struct target_state {
	struct instance_feed feed;
	bool is_listed;
	struct attach_instances instances;
	struct strings identities; /* of all that have run, in the order of `histories` */
	VEC(size_t) histories;	   /* indexes into the result's instances */
};

enum injection_stage {
	INJECTION_ATTACHING,
	INJECTION_READY,
	INJECTION_STARTING,
	INJECTION_HOLDING,
	INJECTION_DONE,
};

struct injection {
	struct worker worker;
	int phase;
	size_t target;
	char *identity, *name, *trace_file;
	enum injection_stage stage;
	uint64_t from_ns;
	uint64_t fired[PHASE_MAX_FAULTS];
	size_t spans[PHASE_MAX_FAULTS]; /* 1 + the index of the fault's open span; or 0 */
};

struct experiment_state {
	const struct experiment *experiment;
	const char *folder;
	enum engine_choice engine;
	struct experiment_result *result;
	uint64_t zero_ns;
	struct workers workers;
	struct view view;

	int phase;	    /* -1 before the first */
	size_t judged;	    /* how many phases have their verdict */
	size_t first_check; /* the attempts before the first phase that have not ended */
	VEC(struct phase_progress) phases;

	struct worker prober;
	VEC(struct probe_state) probes;
	VEC(struct target_state) targets;
	VEC(struct injection) injections; /* of the present phase, and earlier ones still running */

	bool failed; /* sysfault's own failure, which is also an abort */
	struct error failure;
};

uint64_t state_time(const struct experiment_state *state, uint64_t clock_ns);
uint64_t state_now(const struct experiment_state *state);
/* Ends all faults at once. Only the first reason is kept. */
void state_abort(struct experiment_state *state, const char *format, ...) PRINTF(2);
void state_fail(struct experiment_state *state, const struct error *err);
/* Keeps and shows it once. */
void state_warn(struct experiment_state *state, const char *format, ...) PRINTF(2);
