/*
 * Reports the faults that peer_waits.c finds, and follows what their threads do once the wait has
 * ended. Private to that file.
 */
#pragma once

#include "base/map.h"
#include "observe/aftermath_entry.h"
#include "observe/peer_rule.h"

#define REACTION_TIME SECOND

/* One thread's or one request's meeting with a fault. */
struct meeting {
	uint64_t id; /* of its EVENT_FAULT; 0 if it has none, because its site has had enough */
	uint64_t site;
	const struct peer_rule *rule;
};

/* A zeroed one needs only its sink. */
struct peer_reactions {
	struct event_sink sink;
	uint64_t latest_id;
	struct map sites;
	struct map by_thread;
};

/* Reports that the call, which has a stack, met the rule. `error` is an errno, or 0. */
struct meeting reactions_announce(struct peer_reactions *reactions, const struct peer_rule *rule,
				  const struct event *call, uint64_t time_ns, int error);
/* A new entry for what the thread of `ending` does from then on, about the socket of `call`. */
struct aftermath_entry *reactions_new_entry(const struct event *call, const struct event *ending,
					    int error);
/* Both take over the entry. The first reports it now, and the second after REACTION_TIME. */
void reactions_report(struct peer_reactions *reactions, struct meeting meeting,
		      struct aftermath_entry *entry);
void reactions_follow(struct peer_reactions *reactions, struct meeting meeting,
		      struct aftermath_entry *entry, const struct sf_socket_call *request);

/* Whether the thread is retrying a fault that it met with this stack. `stack` may be NULL. */
bool reactions_take_failed_retry(struct peer_reactions *reactions, pid_t tid,
				 const struct peer_rule *rule, const struct stack *stack);
/* Adds a sample to an entry of its thread. `request` is the call that a retry would repeat. */
void reaction_add_sample(struct aftermath_entry *entry, struct sf_socket_call *request,
			 const struct event *sample);
void reactions_take(struct peer_reactions *reactions, const struct event *event);
/* Reports the entries whose time is over at `now`; with NEVER, all. */
void reactions_flush(struct peer_reactions *reactions, uint64_t now);
void reactions_free(struct peer_reactions *reactions);
