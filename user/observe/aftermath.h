/* What a thread did after a fault, told from an engine's events alone. */
#pragma once

#include "model/aftermath_summary.h"
#include "model/event.h"

struct aftermath_sink {
	/* Both are lent. */
	void (*tell)(void *context, struct json_object *fault,
		     const struct aftermath_summary *summary);
	/* The `fault` that `tell` will get; NULL for that of event_to_json. */
	struct json_object *(*describe)(void *context, const struct event *fault);
	/* Whether a thread that has made no call since its fault is computing. May be NULL. */
	bool (*is_busy)(void *context, pid_t tid);
	void *context;
};

struct aftermath;

/*
 * A story is told once `window_ns` have passed since its fault, which may be NEVER; or earlier,
 * when its process ends or its thread gets a fault that is no retry.
 */
struct aftermath *aftermath_new(struct aftermath_sink sink, uint64_t window_ns);
/* Wants faults, calls and exits, each thread's in their order. */
void aftermath_take(struct aftermath *aftermath, const struct event *event);
/* Tells the stories whose window has passed; with NEVER, all of them. */
void aftermath_settle(struct aftermath *aftermath, uint64_t now);
void aftermath_free(struct aftermath *aftermath);
DEFINE_AUTO(struct aftermath *, aftermath_free)
