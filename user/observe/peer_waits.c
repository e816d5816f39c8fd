#include "observe/peer_waits.h"

#include "observe/wait_list.h"

#define MAX_REQUEST_SITES 1024
#define FIRST_RESTART_CODE 512

struct peer_waits *peer_waits_new(const struct peer_rule *rules, size_t count,
				  struct event_sink sink)
{
	struct peer_waits *waits = NEW(struct peer_waits);

	*waits = (struct peer_waits){ rules, count, .reactions.sink = sink };
	return waits;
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
			wait_begin_sleep(wait, call);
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
		wait_give_up(waits, wait, call);
	else if (wait && call->stack && !wait->meeting.rule && !wait->is_connecting &&
		 (!wait->is_awaited || !wait->has_request) && !wait->sleeper)
		wait_forget(wait); /* the last send before a wait names it */
	if (!wait || wait->is_over)
		return call->stack ? wait_list_add(waits, call) : NULL;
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
		wait_give_up(waits, TAKE(wait), NULL);
	}
	if (!wait)
		return call->stack && call->on.may_block ? wait_list_add(waits, call) : NULL;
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
	struct wait *wait = wait_list_find(waits, call);

	if (call->on.role == SF_ROLE_CLOSE) {
		if (wait && call->on.fd == wait->request.fd)
			wait_give_up(waits, wait, call);
		return;
	}
	wait = call->on.role == SF_ROLE_CONNECT || call->on.role == SF_ROLE_SEND
		       ? enter_request(waits, wait, call)
		       : enter_wait(waits, wait, call);
	if (wait && call->on.may_block)
		wait_begin_sleep(wait, call);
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
	const struct peer_rule *rule = wait_list_rule_at(waits, &failure->on, failure->time_ns);
	const struct event *blamed = call_to_blame(wait, failure);
	const struct sf_socket_call *request = wait ? &wait->request : &failure->on;
	int error = (int)-failure->result;

	if (wait && wait->timed_out && wait->meeting.rule) {
		wait_give_up(waits, wait, NULL);
	} else if (wait && wait->meeting.rule) {
		reactions_follow(&waits->reactions, wait->meeting,
				 wait_new_entry(wait, failure, WAIT_FAILED, error), request);
	} else if (rule && peer_rule_effect(rule, &failure->on) == EFFECT_RESET &&
		   !reactions_take_failed_retry(&waits->reactions, failure->tid, rule,
						blamed ? blamed->stack : NULL) &&
		   blamed) {
		reactions_follow(&waits->reactions,
				 reactions_announce(&waits->reactions, rule, blamed,
						    failure->time_ns, error),
				 reactions_new_entry(blamed, failure, error), request);
	}
	if (wait)
		wait_forget(wait);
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
	const struct peer_rule *rule = wait_list_rule_at(waits, &wait->request, call->time_ns);

	if (polls && wait->is_connecting && !wait->meeting.rule && rule &&
	    peer_rule_effect(rule, &wait->request) == EFFECT_RESET) {
		/* The next call tells of the refusal. */
		wait->sleeper = 0;
		wait->is_awaited = false;
	} else if (brings_answer(wait, call)) {
		struct request_site *site = map_get(&waits->requests, wait->request.site);

		if (site)
			site->gets_answers = true;
		if (!wait->timed_out)
			wait_has_met_fault(waits, wait, call->time_ns, false);
		if (wait->timed_out && wait->meeting.rule)
			wait_give_up(waits, wait, NULL);
		else
			wait_finish(waits, wait, WAIT_ANSWERED, call->time_ns);
	} else if (slept && (error == EINTR || error >= FIRST_RESTART_CODE ||
			     (waited && (error || (polls && !call->result))))) {
		wait_time_out(waits, wait, call->time_ns);
	} else if (error == ETIMEDOUT) {
		wait_give_up(waits, wait, call);
	} else if (!wait->has_request && slept && !wait->meeting.rule) {
		wait_forget(wait);
	} else if (wait->is_connecting && error && error != EINPROGRESS && error != EALREADY &&
		   error != EAGAIN && error != ENOTCONN) {
		wait_finish(waits, wait, WAIT_FAILED, call->time_ns);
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
	    wait_list_rule_at(waits, &call->on, call->time_ns))
		return;
	for (size_t i = 0; i < waits->rule_count; i++)
		if (call->on.rules >> i & 1 && *waits->rules[i].health)
			*waits->rules[i].health = failed ? SF_HEALTH_FAILING : SF_HEALTH_WORKING;
}

/* A restarted call does not name its socket. */
static struct wait *wait_of_return(const struct peer_waits *waits, const struct event *call)
{
	if (call->on.socket)
		return wait_list_find(waits, call);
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
			wait->timed_out = wait_new_entry(wait, exit, WAIT_PROCESS_ENDED, 0);
		if (wait->meeting.rule) {
			aftermath_entry_add_exit(wait->timed_out, exit->wait_status);
			reactions_report(&waits->reactions, wait->meeting, TAKE(wait->timed_out));
		}
		wait_forget(wait);
	}
}

void peer_waits_take(struct peer_waits *waits, const struct event *event)
{
	wait_list_advance(waits, event->time_ns);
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
	wait_list_remove_finished(waits);
}

void peer_waits_tick(struct peer_waits *waits, uint64_t now)
{
	wait_list_advance(waits, now);
	reactions_flush(&waits->reactions, now);
	wait_list_remove_finished(waits);
}

void peer_waits_finish(struct peer_waits *waits)
{
	wait_list_finish(waits, clock_now());
	peer_waits_tick(waits, NEVER);
}

static void free_request_site(void *site)
{
	saved_call_free(((struct request_site *)site)->call);
	free(site);
}

void peer_waits_free(struct peer_waits *waits)
{
	VEC_EACH(wait, &waits->list)
		wait_forget(wait);
	VEC_FREE(&waits->list);
	reactions_free(&waits->reactions);
	map_free(&waits->requests, free_request_site);
	free(waits);
}
