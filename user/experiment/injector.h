/*
 * A worker that gives one instance of a target its faults of one phase. It keeps the phase's time
 * itself, so the faults end on time even if sysfault is stopped.
 */
#pragma once

#include "cgroup/instances.h"
#include "experiment/experiment.h"
#include "experiment/worker.h"

struct injector_job {
	const struct experiment_phase *phase;
	size_t target;
	const struct attach_instance *instance;
	const char *trace_path; /* NULL if the phase has no rule for the target */
	enum engine_choice engine;
};

/* The one message to an injector, once it is ready. */
struct injector_start {
	uint64_t origin_ns; /* when the phase's faults start */
	uint64_t from_ns;   /* after that; earlier kills were for an earlier instance */
};

enum injector_news {
	INJECTOR_READY, /* attached, with every fault off; the trace's times count from `at_ns` */
	INJECTOR_STARTED,
	INJECTOR_FAULT_BEGAN,
	INJECTOR_FAULT_ENDED,
	INJECTOR_FAULT_COUNT, /* `fired` so far; if that is 0, `text` may say why */
	INJECTOR_DONE,	      /* every fault has ended; it may still be writing its trace */
	INJECTOR_WARNING,
	INJECTOR_FAILED,
};

struct injector_message {
	enum injector_news news;
	uint64_t at_ns;
	size_t fault; /* an index into the phase's */
	uint64_t fired;
	struct error text;
};

int injector_start(struct workers *workers, const struct injector_job *job, struct worker *out,
		   struct error *err);
