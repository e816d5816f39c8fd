/* Summarizes what a thread did after each fault, using only an engine's events. */
#pragma once

#include "model/aftermath_summary.h"
#include "model/event.h"

struct aftermath_sink {
	/*
	 * `id` is what `identify` returned for the fault. The sink may move members out of
	 * `summary`.
	 */
	void (*report)(void *context, pid_t tid, void *id, struct aftermath_summary *summary);
	/* Called for each fault that is not a retry. May be NULL, and then every id is NULL. */
	void *(*identify)(void *context, const struct event *fault);
	/* Whether a thread that has made no call since its fault is on the CPU. May be NULL. */
	bool (*is_busy)(void *context, pid_t tid);
	void *context;
	/* Frees an id, after its report or in aftermath_free. May be NULL. */
	void (*free_id)(void *id);
};

struct aftermath;

/*
 * A fault is reported `window_ns` after it fired; the window may be NEVER. The report comes earlier
 * if the process exits, if the thread gets a fault that is not a retry, or if too many faults are
 * pending.
 */
struct aftermath *aftermath_new(struct aftermath_sink sink, uint64_t window_ns);
/* Needs the fault, call and exit events. The events of each thread must arrive in order. */
void aftermath_take(struct aftermath *aftermath, const struct event *event);
/* Reports the faults whose window has elapsed at `now`; with NEVER, all pending faults. */
void aftermath_flush(struct aftermath *aftermath, uint64_t now);
/* Discards the pending faults without reporting them. */
void aftermath_free(struct aftermath *aftermath);
DEFINE_AUTO(struct aftermath *, aftermath_free)
