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
