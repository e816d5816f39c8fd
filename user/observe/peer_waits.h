/*
 * A condition that acts on packets fails no call. This finds, in samples of the calls on the
 * sockets that it concerns, the threads that met it and what they did next. It passes a few of
 * those for each stack to a sink, as EVENT_FAULT and EVENT_AFTERMATH.
 */
#pragma once

#include "observe/peer_rule.h"

struct peer_waits;

/* Bit N of an event's `on.rules` stands for rules[N]. The caller keeps those up to date. */
struct peer_waits *peer_waits_new(const struct peer_rule *rules, size_t count,
				  struct event_sink sink);
void peer_waits_free(struct peer_waits *waits);

/* Takes an EVENT_SAMPLE or an EVENT_EXIT. The events of each thread must arrive in order. */
void peer_waits_take(struct peer_waits *waits, const struct event *event);
/* Reports what is due. All events before `now` have been taken. */
void peer_waits_tick(struct peer_waits *waits, uint64_t now);
/* Reports all that is pending. */
void peer_waits_finish(struct peer_waits *waits);

/* The rest is for the times of which there are no events. */

/* Call at the start of such a time. */
void peer_waits_begin_gap(struct peer_waits *waits);
/*
 * A thread sleeps in this call, which it entered at an unknown time. Returns false if that is news,
 * and the event has no stack; then call again with one.
 */
bool peer_waits_take_sleeper(struct peer_waits *waits, const struct event *call);
/* The same for a thread that has woken since. That only shows that its wait had not ended. */
void peer_waits_keep_sleeper(struct peer_waits *waits, const struct event *call);
/* In a gap, after all sleepers were taken at `now`: ends the waits that are over. */
void peer_waits_check(struct peer_waits *waits, uint64_t now);
/* A request that still has no answer. Its stack is that of earlier samples of its site. */
void peer_waits_take_request(struct peer_waits *waits, const struct event *request);
