/*
 * The processes of one run, and all waiting for them. Whatever the init waits for, it waits here,
 * so that the engine keeps going and the caps are kept. It never frees anything: it soon exits.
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
	const struct run_spec *play;
	const struct target *target;
	struct run_stats *stats;
	int scratch, out, err;
	uint64_t port; /* where the server listens in this run */
	uid_t user;    /* whom its programs run as; 0 for the caller */
	gid_t group;
	struct loop loop;
	struct engine *engine; /* NULL with WATCH_NOTHING */
	struct run_recorder recorder;
	struct run_process main, helper; /* the target; the program of a step */
	struct proc_scan census;
	uint64_t start, next_poll_ns, memory_kills;
	size_t rule_count; /* of the play's own; one more may follow, which counts timers */
	bool sees_timers;
	uint64_t blocked_state, blocked_from,
		blocked_until; /* a mark, and the looks that gave it */
	bool armed;
	bool stopping; /* the server has been told to stop */
	bool over;     /* it ran into a cap, and nothing more is waited for */
};

int run_open(struct run *stage, const struct run_spec *play, int scratch, struct error *err);
/* A server that is started again after its stop gets no faults. */
int run_start_target(struct run *stage, bool with_faults, struct error *err);
/* `output` takes both its streams. */
int run_start_helper(struct run *stage, char *const *argv, int output, bool with_faults,
		     struct error *err);

/* Waits until `watch`, which may be NULL, is ready, or any child changes. Returns whether it is. */
bool run_wait(struct run *stage, struct pollfd *watch, uint64_t deadline);
void run_sleep(struct run *stage, uint64_t duration);
/* Whether the target was seen, after that moment, to wait for what can never come. */
bool run_is_deadlocked(const struct run *stage, uint64_t since);
/* Returns whether the actor has ended. It gives up early on a target that is stuck. */
bool run_await(struct run *stage, const struct run_process *process, uint64_t deadline);
/* Waits for what the main process left behind. */
void run_await_rest(struct run *stage, uint64_t deadline);

uint64_t run_fired(const struct run *stage);
void run_disarm(struct run *stage);
/* Kills whatever is left. These deaths are not the target's doing. */
void run_kill_all(struct run *stage);
/* The bytes in both output streams and the target's log files. */
uint64_t run_output_size(const struct run *stage);
