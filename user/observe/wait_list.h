/* The open waits of peer_waits.c and peer_gaps.c: when one has met a fault, and how it ends. */
#pragma once

#include "base/clock.h"
#include "observe/peer_reactions.h"
#include "observe/saved_call.h"

/* A shorter wait may end with an answer that had arrived before the fault began. */
#define NOTICEABLE_WAIT (100 * MILLISECOND)
#define SHORTEST_TIMEOUT (2 * MILLISECOND) /* a quicker poll only looks */

/* What one socket expects from its peer: an answer, the end of its handshake, or room to send. */
struct wait {
	struct saved_call *call;       /* the one whose stack names the line */
	struct sf_socket_call request; /* the call that began the wait */
	uint64_t began_ns;
	bool began_unseen; /* before `began_ns` */
	bool has_request, is_connecting;
	bool has_wait_stack; /* `call` is to stay */

	bool is_awaited; /* the program has asked for the answer, and did not only send */
	bool in_loop;	 /* the thread has turned to its event loop since */
	bool was_read;	 /* a call has asked for input from this very socket */
	bool sends_on;	 /* without an answer */
	pid_t sleeper;	 /* the thread that is in a call that may block on the socket; or 0 */
	uint64_t asleep_since_ns, seen_ns;
	/* Once such a call has timed out. Another one on the socket continues the wait. */
	struct aftermath_entry *timed_out;

	struct meeting meeting; /* it has a rule once the wait is known to have met one */
	bool is_over;
};

struct request_site {
	struct saved_call *call;
	bool is_ambiguous; /* its samples had different stacks */
	bool gets_answers;
};

struct peer_waits {
	const struct peer_rule *rules;
	size_t rule_count;
	VEC(struct wait) list;
	struct peer_reactions reactions;
	struct map requests; /* struct request_site, by the site of sf_socket_call */
};

/* The rule that acts on the socket at that time; or NULL. */
const struct peer_rule *wait_list_rule_at(const struct peer_waits *waits,
					  const struct sf_socket_call *on, uint64_t time_ns);
void wait_forget(struct wait *wait);
void wait_list_remove_finished(struct peer_waits *waits);
struct wait *wait_list_find(const struct peer_waits *waits, const struct event *call);
/* Makes room by forgetting a wait that is not reported. NULL if all are. */
struct wait *wait_list_add(struct peer_waits *waits, const struct event *call);
/* Reports the fault if the wait, which lasted until then, is known to have met one. */
bool wait_has_met_fault(struct peer_waits *waits, struct wait *wait, uint64_t until,
			bool timed_out);
struct aftermath_entry *wait_new_entry(const struct wait *wait, const struct event *ending,
				       enum wait_end end, int error);
/* An event that stands for the moment at which the wait ended. */
struct event wait_event_at(const struct wait *wait, uint64_t time_ns);
/* For an end that has no reaction to follow. */
void wait_finish(struct peer_waits *waits, struct wait *wait, enum wait_end end, uint64_t time_ns);
void wait_give_up(struct peer_waits *waits, struct wait *wait, const struct event *ending);
void wait_time_out(struct peer_waits *waits, struct wait *wait, uint64_t time_ns);
void wait_begin_sleep(struct wait *wait, const struct event *call);
/* Until just before each rule's end, and then until `now`. */
void wait_list_advance(struct peer_waits *waits, uint64_t now);
/* Ends every wait. */
void wait_list_finish(struct peer_waits *waits, uint64_t now);
