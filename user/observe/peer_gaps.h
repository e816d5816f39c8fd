/* Keeps the waits of peer_waits.h up to date in a gap: a time of which there are no events. */
#pragma once

#include "observe/peer_waits.h"

/* Call at the start of a gap. */
void peer_gap_begin(struct peer_waits *waits);
/*
 * A thread sleeps in this call, which it entered at an unknown time. Returns false if that is news,
 * and the event has no stack; then call again with one.
 */
bool peer_gap_take_sleeper(struct peer_waits *waits, const struct event *call);
/* The same for a thread that has woken since. That only shows that its wait had not ended. */
void peer_gap_keep_sleeper(struct peer_waits *waits, const struct event *call);
/* In a gap, after all sleepers were taken at `now`: ends the waits that are over. */
void peer_gap_check(struct peer_waits *waits, uint64_t now);
/* A request that still has no answer. Its stack is that of earlier samples of its site. */
void peer_gap_take_request(struct peer_waits *waits, const struct event *request);
