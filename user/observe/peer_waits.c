#include "observe/peer_waits.h"

#include "base/clock.h"
#include "base/process.h"
#include "observe/peer_reactions.h"
#include "observe/saved_call.h"

#include <sys/param.h>

#define MAX_WAITS 512
#define MAX_REQUEST_SITES 1024
/* A shorter wait may end with an answer that had arrived before the fault began. */
#define NOTICEABLE_WAIT (100 * MILLISECOND)
#define SHORTEST_TIMEOUT (2 * MILLISECOND) /* a quicker poll only looks */
#define FIRST_RESTART_CODE 512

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

struct peer_waits *peer_waits_new(const struct peer_rule *rules, size_t count,
				  struct event_sink sink)
{
	struct peer_waits *waits = NEW(struct peer_waits);

	*waits = (struct peer_waits){ rules, count, .reactions.sink = sink };
	return waits;
}

/* Where several rules concern a packet, the first of these applies. */
enum effect {
	EFFECT_RESET,
	EFFECT_SILENCE,
	EFFECT_DELAY,
};

static enum effect effect_of(const struct peer_rule *rule, const struct sf_socket_call *on)
{
	if (rule->rule->condition == CONDITION_PEER_SLOW)
		return EFFECT_DELAY;
	return rule->rule->condition == CONDITION_PEER_DOWN && on->is_stream ? EFFECT_RESET
									     : EFFECT_SILENCE;
}

/* The rule that acts on the socket at that time; or NULL. */
static const struct peer_rule *rule_at(const struct peer_waits *waits,
				       const struct sf_socket_call *on, uint64_t time_ns)
{
	const struct peer_rule *found = NULL;

	for (size_t i = 0; i < waits->rule_count; i++) {
		const struct peer_rule *rule = &waits->rules[i];

		if (on->rules >> i & 1 && rule_holds_at(rule->hold, time_ns) &&
		    (!found || effect_of(rule, on) <= effect_of(found, on)))
			found = rule;
	}
	return found;
}

static void forget(struct wait *wait)
{
	if (wait->timed_out)
		aftermath_entry_free(TAKE(wait->timed_out));
	saved_call_free(TAKE(wait->call));
	wait->is_over = true;
}

static void remove_finished(struct peer_waits *waits)
{
	size_t kept = 0;

	VEC_EACH(wait, &waits->list)
		if (!wait->is_over)
			waits->list.items[kept++] = *wait;
	waits->list.count = kept;
}

static struct wait *wait_on(const struct peer_waits *waits, const struct event *call)
{
	VEC_EACH(wait, &waits->list)
		if (!wait->is_over && wait->request.socket == call->on.socket &&
		    wait->call->event.pid == call->pid)
			return wait;
	return NULL;
}

/* Makes room by forgetting a wait that is not reported. NULL if all are. */
static struct wait *add_wait(struct peer_waits *waits, const struct event *call)
{
	struct wait *place = waits->list.count < MAX_WAITS ? VEC_ADD(&waits->list) : NULL;

	for (size_t i = 0; !place && i < waits->list.count; i++)
		if (waits->list.items[i].is_over || !waits->list.items[i].meeting.id)
			forget(place = &waits->list.items[i]);
	if (!place)
		return NULL;
	bool is_connect = call->on.role == SF_ROLE_CONNECT;

	*place = (struct wait){ saved_call_new(call),
				call->on,
				call->time_ns,
				.has_request = is_connect || (call->on.role == SF_ROLE_SEND &&
							      !call->on.is_accepted),
				.is_connecting = is_connect,
				.has_wait_stack = call->on.role != SF_ROLE_SEND };
	return place;
}

static bool gets_answers(const struct peer_waits *waits, const struct wait *wait)
{
	const struct request_site *site = map_get(&waits->requests, wait->request.site);

	return site && site->gets_answers;
}

/* Reports the fault if the wait, which lasted until then, is known to have met one. */
static bool has_met_fault(struct peer_waits *waits, struct wait *wait, uint64_t until,
			  bool timed_out)
{
	if (wait->meeting.rule)
		return true;
	const struct peer_rule *rule = rule_at(waits, &wait->request, until);
	bool sleeps = wait->sleeper && until >= wait->asleep_since_ns + NOTICEABLE_WAIT;

	if (!rule || !rule->has_fired || (!wait->is_awaited && !sleeps))
		return false;
	enum effect effect = effect_of(rule, &wait->request);
	uint64_t since = MAX(wait->began_ns, rule->hold.begin_ns);
	uint64_t least = timed_out && since == wait->began_ns ? SHORTEST_TIMEOUT : NOTICEABLE_WAIT;

	/* An event loop may have sent this long ago, with no answer in mind. */
	if (since != wait->began_ns && !wait->sleeper && !wait->was_read && !wait->is_connecting &&
	    !gets_answers(waits, wait))
		return false;
	if (effect == EFFECT_DELAY)
		least = MIN(least, rule->rule->delay_ns[AT_ENTRY] / 2);
	/* A delay does nothing to a thread that waits on an idle connection. */
	if (effect == EFFECT_RESET || (effect == EFFECT_DELAY && !wait->has_request) ||
	    until < since + least)
		return false;
	wait->meeting = reactions_announce(&waits->reactions, rule, &wait->call->event, since, 0);
	return true;
}

static struct aftermath_entry *entry_for(const struct wait *wait, const struct event *ending,
					 enum wait_end end, int error)
{
	struct aftermath_entry *entry = reactions_new_entry(&wait->call->event, ending, error);

	entry->wait_end = end;
	entry->waited_ns = ending->time_ns - MIN(wait->began_ns, ending->time_ns);
	if (wait->began_unseen && end != WAIT_STILL_WAITING)
		entry->waited_ns = NEVER;
	return entry;
}

/* An event that stands for the moment at which the wait ended. */
static struct event moment(const struct wait *wait, uint64_t time_ns)
{
	return (struct event){ .pid = wait->call->event.pid,
			       .tid = wait->sleeper ? wait->sleeper : wait->call->event.tid,
			       .time_ns = time_ns };
}

/* For an end that has no reaction to follow. */
static void finish(struct peer_waits *waits, struct wait *wait, enum wait_end end, uint64_t time_ns)
{
	const struct event ending = moment(wait, time_ns);

	if (wait->meeting.rule)
		reactions_report(&waits->reactions, wait->meeting,
				 entry_for(wait, &ending, end, 0));
	forget(wait);
}

static void give_up(struct peer_waits *waits, struct wait *wait, const struct event *ending)
{
	if (!wait->timed_out && has_met_fault(waits, wait, ending->time_ns, true))
		wait->timed_out = entry_for(wait, ending, WAIT_GAVE_UP, ETIMEDOUT);
	if (wait->meeting.rule)
		reactions_follow(&waits->reactions, wait->meeting, TAKE(wait->timed_out),
				 &wait->request);
	forget(wait);
}

static void time_out(struct peer_waits *waits, struct wait *wait, uint64_t time_ns)
{
	const struct event ending = moment(wait, time_ns);

	wait->is_awaited = wait->was_read = true;
	wait->sleeper = 0;
	has_met_fault(waits, wait, time_ns, true);
	wait->timed_out = entry_for(wait, &ending, WAIT_GAVE_UP, ETIMEDOUT);
}

static void fall_asleep(struct wait *wait, const struct event *call)
{
	if (wait->timed_out)
		aftermath_entry_free(TAKE(wait->timed_out));
	wait->sleeper = call->tid;
	wait->seen_ns = wait->asleep_since_ns = call->time_ns;
}

/* A program that only keeps sending may be one that shares a connection, or one that logs. */
static enum wait_end unfinished_end(const struct peer_waits *waits, const struct wait *wait)
{
	return wait->sends_on && !wait->sleeper && !wait->was_read && !gets_answers(waits, wait)
		       ? WAIT_UNANSWERED
		       : WAIT_STILL_WAITING;
}

static void advance(struct peer_waits *waits, struct wait *wait, uint64_t now)
{
	if (wait->timed_out) {
		if (now >= wait->timed_out->start_ns + REACTION_TIME)
			give_up(waits, wait, NULL);
		return;
	}
	if (!has_met_fault(waits, wait, now, false))
		return;
	const struct rule_hold hold = wait->meeting.rule->hold;

	if (hold.end_ns && now >= hold.end_ns)
		finish(waits, wait, unfinished_end(waits, wait), hold.end_ns);
}

/* Whether a send that nothing has been read for yet is a request. A datagram seldom is. */
static bool expects_answer(const struct wait *wait)
{
	return wait->request.is_stream || has_suffix(or_empty(wait->call->address), ":53");
}

/* The thread has entered a call, so it sleeps in no earlier one. */
static void take_entry_of_thread(struct wait *wait, const struct event *call)
{
	if (wait->sleeper == call->tid)
		wait->sleeper = 0;
	if (wait->timed_out && wait->timed_out->tid == call->tid) {
		if (call->on.role == SF_ROLE_RESTART)
			fall_asleep(wait, call);
		else if (call->on.socket != wait->request.socket)
			reaction_add_sample(wait->timed_out, &wait->request, call);
	} else if (wait->call->event.tid == call->tid && call->on.role == SF_ROLE_WAIT_FOR_ANY) {
		wait->in_loop = wait->has_wait_stack = true;
		wait->is_awaited |= wait->has_request && expects_answer(wait);
	}
}

static void remember_request(struct peer_waits *waits, const struct event *call)
{
	struct request_site *site = map_get(&waits->requests, call->on.site);

	if (site) {
		site->is_ambiguous |= site->call->stack.id != call->stack->id;
	} else if (waits->requests.count < MAX_REQUEST_SITES) {
		map_put(&waits->requests, call->on.site, site = NEW(struct request_site));
		site->call = saved_call_new(call);
	}
}

/* Whether another send on the socket shows that the wait is over. */
static bool send_ends(const struct wait *wait, const struct event *send)
{
	return wait->timed_out ||
	       (!wait->request.is_stream && send->time_ns > wait->began_ns + NOTICEABLE_WAIT &&
		send->on.site == wait->request.site);
}

static struct wait *enter_request(struct peer_waits *waits, struct wait *wait,
				  const struct event *call)
{
	if (call->stack)
		remember_request(waits, call);
	if (wait && send_ends(wait, call))
		give_up(waits, wait, call);
	else if (wait && call->stack && !wait->meeting.rule && !wait->is_connecting &&
		 (!wait->is_awaited || !wait->has_request) && !wait->sleeper)
		forget(wait); /* the last send before a wait names it */
	if (!wait || wait->is_over)
		return call->stack ? add_wait(waits, call) : NULL;
	wait->sends_on |= call->time_ns > wait->began_ns + NOTICEABLE_WAIT;
	return wait;
}

static struct wait *enter_wait(struct peer_waits *waits, struct wait *wait,
			       const struct event *call)
{
	bool for_answer = call->on.role == SF_ROLE_RECEIVE || call->on.for_input;

	/* A program that logs a time-out and waits again has given up once. */
	if (wait && wait->timed_out && wait->timed_out->log.length) {
		aftermath_entry_add_retry(wait->timed_out, call);
		give_up(waits, TAKE(wait), NULL);
	}
	if (!wait)
		return call->stack && call->on.may_block ? add_wait(waits, call) : NULL;
	/* Later sends may not have been sampled. */
	if (!wait->is_awaited && !wait->meeting.rule &&
	    call->time_ns > wait->began_ns + NOTICEABLE_WAIT)
		wait->began_ns = call->time_ns;
	wait->is_awaited |= for_answer && wait->has_request;
	wait->was_read |= for_answer;
	if (for_answer && call->stack && !wait->has_wait_stack && !wait->meeting.rule &&
	    call->tid == wait->call->event.tid) {
		AUTO_FREE char *address = TAKE(wait->call->address);
		struct event named = *call;

		named.address = address;
		saved_call_free(wait->call);
		wait->call = saved_call_new(&named);
		wait->has_wait_stack = true;
	}
	return wait;
}

static void take_entry(struct peer_waits *waits, const struct event *call)
{
	VEC_EACH(each, &waits->list)
		if (!each->is_over)
			take_entry_of_thread(each, call);
	if (!call->on.socket || call->on.role == SF_ROLE_ERROR_QUERY)
		return;
	struct wait *wait = wait_on(waits, call);

	if (call->on.role == SF_ROLE_CLOSE) {
		if (wait && call->on.fd == wait->request.fd)
			give_up(waits, wait, call);
		return;
	}
	wait = call->on.role == SF_ROLE_CONNECT || call->on.role == SF_ROLE_SEND
		       ? enter_request(waits, wait, call)
		       : enter_wait(waits, wait, call);
	if (wait && call->on.may_block)
		fall_asleep(wait, call);
}

/* An event loop learns of the failure far from the code that made the request. */
static const struct event *call_to_blame(const struct wait *wait, const struct event *failure)
{
	if (!wait)
		return failure->stack ? failure : NULL;
	const struct event *earlier = &wait->call->event;

	if (failure->on.role == SF_ROLE_SEND && failure->stack && !wait->is_connecting)
		return failure;
	return !failure->stack || wait->is_connecting || wait->in_loop ||
			       earlier->tid != failure->tid
		       ? earlier
		       : failure;
}

static void take_failure(struct peer_waits *waits, struct wait *wait, const struct event *failure)
{
	const struct peer_rule *rule = rule_at(waits, &failure->on, failure->time_ns);
	const struct event *blamed = call_to_blame(wait, failure);
	const struct sf_socket_call *request = wait ? &wait->request : &failure->on;
	int error = (int)-failure->result;

	if (wait && wait->timed_out && wait->meeting.rule) {
		give_up(waits, wait, NULL);
	} else if (wait && wait->meeting.rule) {
		reactions_follow(&waits->reactions, wait->meeting,
				 entry_for(wait, failure, WAIT_FAILED, error), request);
	} else if (rule && effect_of(rule, &failure->on) == EFFECT_RESET &&
		   !reactions_take_failed_retry(&waits->reactions, failure->tid, rule,
						blamed ? blamed->stack : NULL) &&
		   blamed) {
		reactions_follow(&waits->reactions,
				 reactions_announce(&waits->reactions, rule, blamed,
						    failure->time_ns, error),
				 reactions_new_entry(blamed, failure, error), request);
	}
	if (wait)
		forget(wait);
}

/* Whether the call's result shows that the peer has answered. */
static bool brings_answer(const struct wait *wait, const struct event *call)
{
	enum sf_role role = call->on.role;

	if (role == SF_ROLE_RECEIVE)
		return call->result >= 0;
	if (role == SF_ROLE_POLL || role == SF_ROLE_RESTART)
		return call->result > 0 && (wait->is_connecting || !wait->has_request);
	return wait->is_connecting && call->result >= 0;
}

static void take_return(struct peer_waits *waits, struct wait *wait, const struct event *call)
{
	int error = call->result < 0 ? (int)-call->result : 0;
	bool polls = call->on.role == SF_ROLE_POLL || call->on.role == SF_ROLE_RESTART;
	bool slept = wait->sleeper == call->tid;
	bool waited = slept && call->time_ns >= wait->asleep_since_ns + SHORTEST_TIMEOUT;
	const struct peer_rule *rule = rule_at(waits, &wait->request, call->time_ns);

	if (polls && wait->is_connecting && !wait->meeting.rule && rule &&
	    effect_of(rule, &wait->request) == EFFECT_RESET) {
		/* The next call tells of the refusal. */
		wait->sleeper = 0;
		wait->is_awaited = false;
	} else if (brings_answer(wait, call)) {
		struct request_site *site = map_get(&waits->requests, wait->request.site);

		if (site)
			site->gets_answers = true;
		if (!wait->timed_out)
			has_met_fault(waits, wait, call->time_ns, false);
		if (wait->timed_out && wait->meeting.rule)
			give_up(waits, wait, NULL);
		else
			finish(waits, wait, WAIT_ANSWERED, call->time_ns);
	} else if (slept && (error == EINTR || error >= FIRST_RESTART_CODE ||
			     (waited && (error || (polls && !call->result))))) {
		time_out(waits, wait, call->time_ns);
	} else if (error == ETIMEDOUT) {
		give_up(waits, wait, call);
	} else if (!wait->has_request && slept && !wait->meeting.rule) {
		forget(wait);
	} else if (wait->is_connecting && error && error != EINPROGRESS && error != EALREADY &&
		   error != EAGAIN && error != ENOTCONN) {
		finish(waits, wait, WAIT_FAILED, call->time_ns);
	} else {
		wait->is_awaited |= wait->is_connecting;
		wait->sleeper = slept ? 0 : wait->sleeper;
	}
}

/* A call on a socket that a rule no longer acts on shows whether the program has recovered. */
static void note_health(const struct peer_waits *waits, const struct event *call)
{
	bool failed = sf_is_peer_error(call->result);

	if ((!failed && (call->on.role != SF_ROLE_RECEIVE || call->result <= 0)) ||
	    rule_at(waits, &call->on, call->time_ns))
		return;
	for (size_t i = 0; i < waits->rule_count; i++)
		if (call->on.rules >> i & 1 && *waits->rules[i].health)
			*waits->rules[i].health = failed ? SF_HEALTH_FAILING : SF_HEALTH_WORKING;
}

/* A restarted call does not name its socket. */
static struct wait *wait_of_return(const struct peer_waits *waits, const struct event *call)
{
	if (call->on.socket)
		return wait_on(waits, call);
	VEC_EACH(wait, &waits->list)
		if (!wait->is_over && wait->sleeper == call->tid)
			return wait;
	return NULL;
}

static void take_exit(struct peer_waits *waits, const struct event *exit)
{
	VEC_EACH(wait, &waits->list) {
		if (wait->is_over || wait->call->event.pid != exit->pid)
			continue;
		if (wait->meeting.rule && !wait->timed_out)
			wait->timed_out = entry_for(wait, exit, WAIT_PROCESS_ENDED, 0);
		if (wait->meeting.rule) {
			aftermath_entry_add_exit(wait->timed_out, exit->wait_status);
			reactions_report(&waits->reactions, wait->meeting, TAKE(wait->timed_out));
		}
		forget(wait);
	}
}

/* Until just before each rule's end, and then until `now`. */
static void advance_all(struct peer_waits *waits, uint64_t now)
{
	VEC_EACH(wait, &waits->list) {
		for (size_t i = 0; i < waits->rule_count && !wait->is_over && !wait->timed_out;
		     i++) {
			uint64_t end = waits->rules[i].hold.end_ns;

			if (end && end <= now)
				has_met_fault(waits, wait, end - 1, false);
		}
		if (!wait->is_over)
			advance(waits, wait, now);
	}
}

void peer_waits_take(struct peer_waits *waits, const struct event *event)
{
	advance_all(waits, event->time_ns);
	if (event->type == EVENT_EXIT) {
		take_exit(waits, event);
	} else if (!event->returned) {
		take_entry(waits, event);
	} else {
		struct wait *wait = wait_of_return(waits, event);

		note_health(waits, event);
		if (sf_is_peer_error(event->result))
			take_failure(waits, wait, event);
		else if (wait)
			take_return(waits, wait, event);
	}
	reactions_take(&waits->reactions, event);
	remove_finished(waits);
}

void peer_waits_tick(struct peer_waits *waits, uint64_t now)
{
	advance_all(waits, now);
	reactions_flush(&waits->reactions, now);
	remove_finished(waits);
}

void peer_waits_finish(struct peer_waits *waits)
{
	uint64_t now = clock_now();

	advance_all(waits, now);
	VEC_EACH(wait, &waits->list) {
		if (wait->timed_out)
			give_up(waits, wait, NULL);
		else if (!wait->is_over)
			finish(waits, wait, unfinished_end(waits, wait), now);
	}
	peer_waits_tick(waits, NEVER);
}

/* Under silence no answer can come, so whatever ends a wait is the program's own doing. */
static bool may_be_answered(const struct peer_waits *waits, const struct wait *wait, uint64_t now)
{
	const struct peer_rule *rule =
		wait->meeting.rule ? wait->meeting.rule : rule_at(waits, &wait->request, now);

	if (!rule || effect_of(rule, &wait->request) == EFFECT_RESET)
		return true;
	return wait->began_ns < rule->hold.begin_ns
		       ? !wait->meeting.rule || effect_of(rule, &wait->request) == EFFECT_DELAY
		       : effect_of(rule, &wait->request) == EFFECT_DELAY &&
				 now >= wait->began_ns + rule->rule->delay_ns[AT_ENTRY];
}

void peer_waits_begin_gap(struct peer_waits *waits)
{
	uint64_t now = clock_now();

	VEC_EACH(wait, &waits->list) {
		if (!wait->timed_out && may_be_answered(waits, wait, now))
			finish(waits, wait, WAIT_UNSEEN, now);
	}
	reactions_flush(&waits->reactions, NEVER);
	remove_finished(waits);
}

bool peer_waits_take_sleeper(struct peer_waits *waits, const struct event *call)
{
	struct wait *wait = wait_on(waits, call);
	const struct peer_rule *rule = rule_at(waits, &call->on, call->time_ns);

	if (!wait && (!rule || effect_of(rule, &call->on) != EFFECT_SILENCE))
		return true;
	if (!wait && !call->stack)
		return false;
	if (!wait && (wait = add_wait(waits, call)))
		wait->began_unseen = true;
	if (wait && wait->sleeper != call->tid) {
		fall_asleep(wait, call);
		wait->asleep_since_ns = 0;
	}
	if (wait)
		wait->seen_ns = call->time_ns;
	return true;
}

void peer_waits_keep_sleeper(struct peer_waits *waits, const struct event *call)
{
	struct wait *wait = wait_on(waits, call);

	if (wait)
		wait->seen_ns = call->time_ns;
}

static bool is_open(const struct wait *wait)
{
	AUTO_FREE char *name = xformat("fd/%d", wait->request.fd);
	AUTO_FREE char *link = process_link(wait->call->event.pid, name);
	AUTO_FREE char *wanted = xformat("socket:[%" PRIu64 "]", (uint64_t)wait->request.socket);

	return link && strcmp(link, wanted) == 0;
}

void peer_waits_check(struct peer_waits *waits, uint64_t now)
{
	VEC_EACH(wait, &waits->list) {
		const struct event ending = moment(wait, now);

		if (!wait->timed_out && may_be_answered(waits, wait, now)) {
			finish(waits, wait, WAIT_UNSEEN, now);
			continue;
		}
		bool is_closed = !is_open(wait);

		if (!wait->timed_out && (is_closed ? wait->is_awaited || wait->sleeper
						   : wait->sleeper && wait->seen_ns < now))
			time_out(waits, wait, now);
		if (wait->timed_out)
			wait->timed_out->closed |= is_closed;
		if (is_closed)
			give_up(waits, wait, &ending);
	}
	remove_finished(waits);
}

void peer_waits_take_request(struct peer_waits *waits, const struct event *request)
{
	const struct request_site *site = map_get(&waits->requests, request->on.site);

	if (!site || site->is_ambiguous || !site->gets_answers || request->on.is_accepted ||
	    site->call->event.pid != request->pid || wait_on(waits, request))
		return;
	struct event call = site->call->event;

	call.time_ns = request->time_ns;
	call.tid = request->tid;
	call.inner_tid = request->inner_tid;
	call.address = request->address;
	call.on = request->on;
	call.args[0] = request->on.fd;

	struct wait *wait = add_wait(waits, &call);

	if (wait)
		wait->in_loop = wait->has_wait_stack = wait->is_awaited = true;
}

static void free_request_site(void *site)
{
	saved_call_free(((struct request_site *)site)->call);
	free(site);
}

void peer_waits_free(struct peer_waits *waits)
{
	VEC_EACH(wait, &waits->list)
		forget(wait);
	VEC_FREE(&waits->list);
	reactions_free(&waits->reactions);
	map_free(&waits->requests, free_request_site);
	free(waits);
}
