/* Takes an engine's events during a run, and keeps what the verdict and the report need. */
#pragma once

#include "observe/aftermath.h"
#include "profile/profiler.h"
#include "run/run.h"

struct run_recorder {
	const struct run_spec *play;
	pid_t main;
	bool stopped; /* what happens from now on is our own doing */
	bool faults_ended;
	struct map parents;	     /* by pid */
	struct map call_counts;	     /* by thread and call, and by those and the path */
	struct map failures;	     /* the hashes of those that are noted */
	pid_t faulted;		     /* the thread of the first fault */
	struct json_object *details; /* "fault", "aftermath", "signals", "hang_stack", "profile" */
	struct aftermath *aftermath; /* only with WATCH_STORY */
	struct profiler profiler;
};

void recorder_start(struct run_recorder *recorder, const struct run_spec *play);
/* What the engine must record for it. */
unsigned recorder_mask(const struct run_spec *play);
struct event_sink recorder_sink(struct run_recorder *recorder);
/* For a death that no engine reports. */
void recorder_add_exit(struct run_recorder *recorder, pid_t pid, const char *comm, int wait_status);
bool recorder_saw_main_die(const struct run_recorder *recorder);
/* Completes `details`. */
void recorder_finish(struct run_recorder *recorder);
