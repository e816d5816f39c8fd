/*
 * The processes of one run, and all waiting for them. The init waits only through these functions,
 * so that the engine keeps working and the limits are enforced. Nothing here is freed, because the
 * init soon exits.
 */
#pragma once

#include "run/recorder.h"
#include "sandbox/proc_scan.h"
#include "session/spawn.h"

struct run_process {
	struct child child;
	bool running;
	int wait_status;
};

struct run {
	const struct run_spec *spec;
	const struct run_resources *resources;
	const struct target *target;
	struct run_stats *stats;
	int scratch, out, err;
	uint64_t port; /* where the server listens in this run */
	uid_t user;    /* whom the programs run as; 0 for the caller */
	gid_t group;

	struct loop loop;
	struct engine *engine;	    /* NULL with RUN_UNTRACED */
	struct call_set file_calls; /* that the engine records with RECORD_INPUTS */
	struct run_recorder recorder;
	struct run_process main, helper; /* the target; the program of a step */
	struct proc_scan scan;
	uint64_t start, next_poll_ns, memory_kills;

	bool *waiting;	   /* for each fault, whether its trigger is still to come */
	size_t rule_count; /* of the fault set; one more rule may follow, which counts timers */
	bool sees_timers;
	/* A hash of the blocked threads, and the first and last poll that gave that hash. */
	uint64_t blocked_state, blocked_from, blocked_until;
	bool armed;
	bool stopping; /* the server has been asked to stop */
	bool aborted; /* a limit was exceeded or a thread was stopped, so nothing more is awaited */
};

int run_open(struct run *run, const struct run_spec *spec, const struct run_resources *resources,
	     int scratch, struct error *err);

/* Without `with_faults`, the engine does not see the process at all. */
int run_start_target(struct run *run, bool with_faults, struct error *err);
/* `output` takes both streams of the program. */
int run_start_helper(struct run *run, char *const *argv, int output, bool with_faults,
		     struct error *err);

/* Waits until any child changes, or `watch` (which may be NULL) is ready. True for the latter. */
bool run_wait(struct run *run, struct pollfd *watch, uint64_t deadline);
void run_sleep(struct run *run, uint64_t duration);
/* Whether a poll after `since` found every thread waiting for what can never come. */
bool run_is_deadlocked(const struct run *run, uint64_t since);
/* Returns whether the process has ended. Gives up early on a deadlocked target. */
bool run_await(struct run *run, const struct run_process *process, uint64_t deadline);
/* Waits for the processes that the main process left behind. */
void run_await_rest(struct run *run, uint64_t deadline);

/* The fault's trigger has come. Its rule, if it has one, becomes live. */
void run_begin_fault(struct run *run, size_t fault);
/* Ends every fault that has begun. */
void run_disarm(struct run *run);
/* How often the rules have fired so far. */
uint64_t run_fired(const struct run *run);
/* Updates each rule's hits. `step`, which may be NULL, is noted for those that have no step yet. */
void run_count_hits(struct run *run, const char *step);
/* Whether the run has faults, and none of them has fired or can fire later. */
bool run_is_untriggered(struct run *run);

/* Kills all remaining processes, and stops the recorder so that they do not count as crashes. */
void run_kill_all(struct run *run);

/* The bytes in both output streams and in the target's log files. */
uint64_t run_output_size(const struct run *run);
