/* Takes an engine's events during a run, and keeps what the verdict and the report need. */
#pragma once

#include "observe/aftermath.h"
#include "profile/profiler.h"
#include "run/run.h"

struct witness {
	const struct play *play;
	pid_t main;
	bool deaf; /* what happens from now on is our own doing */
	bool faults_ended;
	struct map parents;	     /* by pid */
	struct map call_counts;	     /* by thread and call, and by those and the path */
	struct map failures;	     /* the hashes of those that are noted */
	pid_t faulted;		     /* the thread of the first fault */
	struct json_object *details; /* "fault", "aftermath", "signals", "hang_stack", "profile" */
	struct aftermath *aftermath; /* only with WATCH_STORY */
	struct profiler profiler;
};

void witness_start(struct witness *witness, const struct play *play);
/* What the engine must record for it. */
unsigned witness_wants(const struct play *play);
struct event_sink witness_sink(struct witness *witness);
/* For a death that no engine reports. */
void witness_death(struct witness *witness, pid_t pid, const char *comm, int wait_status);
bool witness_saw_main_die(const struct witness *witness);
/* Completes `details`. */
void witness_finish(struct witness *witness);
