/* Receives an engine's events during a run, and keeps what the verdict and the report need. */
#pragma once

#include "base/map.h"
#include "observe/aftermath.h"
#include "observe/file_access.h"
#include "run/spec.h"

struct run_recorder {
	const struct run_spec *spec;
	struct run_stats *stats;
	struct run_details details;
	void *extension; /* the data of spec->extension */

	pid_t main;
	struct hand_over hand_over; /* for a run with `debug` */
	pid_t faulted;		    /* the thread that got the first fault */
	bool stopped;		    /* sysfault itself causes what happens from now on */
	bool faults_ended;
	uint64_t faults_fired;	     /* how many different faults have fired */
	uint64_t usual_calls;	     /* in a row at golden sites, with RECORD_ERROR_PATH */
	struct map parents;	     /* by pid */
	struct map call_counts;	     /* by thread and call, and by those and the path */
	struct aftermath *aftermath; /* with RECORD_AFTERMATH */
	struct file_access_log accesses;
};

void recorder_start(struct run_recorder *recorder, const struct run_spec *spec,
		    struct run_stats *stats);
/* What the engine must record, as enum sf_record. */
unsigned recorder_mask(const struct run_spec *spec);
struct event_sink recorder_sink(struct run_recorder *recorder);
/* Sets how often a fault has fired so far. */
void recorder_count_fired(struct run_recorder *recorder, size_t fault, uint64_t fired);
/* With RECORD_INPUTS, notes a file that sysfault itself reads for the target. */
void recorder_add_input(struct run_recorder *recorder, const char *path);
/* For an exit that no engine reports. */
void recorder_add_exit(struct run_recorder *recorder, pid_t pid, const char *comm, int wait_status);
bool recorder_saw_main_exit(const struct run_recorder *recorder);
/* With RECORD_ERROR_PATH: whether the rest of the run would show nothing new. */
bool recorder_has_seen_enough(const struct run_recorder *recorder);
/* Completes `details`. */
void recorder_finish(struct run_recorder *recorder);
