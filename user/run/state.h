/*
 * The processes of one run, and all waiting for them. Whatever the init waits for, it waits here,
 * so that the engine keeps going and the caps are kept. It never frees anything: it soon exits.
 */
#pragma once

#include "run/recorder.h"
#include "sandbox/proc_scan.h"
#include "session/spawn.h"

struct actor {
	struct child child;
	bool running;
	int wait_status;
};

struct stage {
	const struct play *play;
	const struct target *target;
	struct account *account;
	int scratch, out, err;
	uint64_t port; /* where the server listens in this run */
	uid_t user;    /* whom its programs run as; 0 for the caller */
	gid_t group;
	struct supervisor supervisor;
	struct engine *engine; /* NULL with WATCH_NOTHING */
	struct witness witness;
	struct actor main, helper; /* the target; the program of a step */
	struct census census;
	uint64_t start, next_look, memory_kills;
	size_t rule_count; /* of the play's own; one more may follow, which counts timers */
	bool sees_timers;
	uint64_t dormancy, dormant_from, dormant_until; /* a mark, and the looks that gave it */
	bool armed;
	bool stopping; /* the server has been told to stop */
	bool over;     /* it ran into a cap, and nothing more is waited for */
};

int stage_open(struct stage *stage, const struct play *play, int scratch, struct error *err);
/* A server that is started again after its stop gets no faults. */
int stage_start_target(struct stage *stage, bool with_faults, struct error *err);
/* `output` takes both its streams. */
int stage_start_helper(struct stage *stage, char *const *argv, int output, bool with_faults,
		       struct error *err);

/* Waits until `watch`, which may be NULL, is ready, or any child changes. Returns whether it is. */
bool stage_wait(struct stage *stage, struct pollfd *watch, uint64_t deadline);
void stage_sleep(struct stage *stage, uint64_t duration);
/* Whether the target was seen, after that moment, to wait for what can never come. */
bool stage_is_stuck(const struct stage *stage, uint64_t since);
/* Returns whether the actor has ended. It gives up early on a target that is stuck. */
bool stage_await(struct stage *stage, const struct actor *actor, uint64_t deadline);
/* Waits for what the main process left behind. */
void stage_await_rest(struct stage *stage, uint64_t deadline);

uint64_t stage_fired(const struct stage *stage);
void stage_disarm(struct stage *stage);
/* Kills whatever is left. These deaths are not the target's doing. */
void stage_clear(struct stage *stage);
/* The bytes in both output streams and the target's log files. */
uint64_t stage_output_size(const struct stage *stage);
