/* Adds the calls that fail by themselves to what a run under ptrace records. */
#pragma once

#include "engine/engine.h"
#include "observe/failure_log.h"
#include "run/spec.h"

struct failure_watch {
	struct failure_log log;
	bool takes_all; /* or else only what an overlay refuses */
	struct call_set calls;
	struct engine_run original;
};

/* Puts itself before the sink of `engine_run`, which still gets only the calls that it asked for.
 */
int failure_watch_open(struct failure_watch *watch, const struct run_spec *spec,
		       const struct run_resources *resources, struct engine_run *engine_run,
		       struct error *err);
