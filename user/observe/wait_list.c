#include "observe/wait_list.h"

#include <sys/param.h>

#define MAX_WAITS 512

const struct peer_rule *wait_list_rule_at(const struct peer_waits *waits,
					  const struct sf_socket_call *on, uint64_t time_ns)
{
	const struct peer_rule *found = NULL;

	for (size_t i = 0; i < waits->rule_count; i++) {
		const struct peer_rule *rule = &waits->rules[i];

		if (on->rules >> i & 1 && rule_holds_at(rule->hold, time_ns) &&
		    (!found || peer_rule_effect(rule, on) <= peer_rule_effect(found, on)))
			found = rule;
	}
	return found;
}

void wait_forget(struct wait *wait)
{
	if (wait->timed_out)
		aftermath_entry_free(TAKE(wait->timed_out));
	saved_call_free(TAKE(wait->call));
	wait->is_over = true;
}

void wait_list_remove_finished(struct peer_waits *waits)
{
	size_t kept = 0;

	VEC_EACH(wait, &waits->list)
		if (!wait->is_over)
			waits->list.items[kept++] = *wait;
	waits->list.count = kept;
}

struct wait *wait_list_find(const struct peer_waits *waits, const struct event *call)
{
	VEC_EACH(wait, &waits->list)
		if (!wait->is_over && wait->request.socket == call->on.socket &&
		    wait->call->event.pid == call->pid)
			return wait;
	return NULL;
}

struct wait *wait_list_add(struct peer_waits *waits, const struct event *call)
{
	struct wait *place = waits->list.count < MAX_WAITS ? VEC_ADD(&waits->list) : NULL;

	for (size_t i = 0; !place && i < waits->list.count; i++)
		if (waits->list.items[i].is_over || !waits->list.items[i].meeting.id)
			wait_forget(place = &waits->list.items[i]);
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

bool wait_has_met_fault(struct peer_waits *waits, struct wait *wait, uint64_t until, bool timed_out)
{
	if (wait->meeting.rule)
		return true;
	const struct peer_rule *rule = wait_list_rule_at(waits, &wait->request, until);
	bool sleeps = wait->sleeper && until >= wait->asleep_since_ns + NOTICEABLE_WAIT;

	if (!rule || !rule->has_fired || (!wait->is_awaited && !sleeps))
		return false;
	enum effect effect = peer_rule_effect(rule, &wait->request);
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

struct aftermath_entry *wait_new_entry(const struct wait *wait, const struct event *ending,
				       enum wait_end end, int error)
{
	struct aftermath_entry *entry = reactions_new_entry(&wait->call->event, ending, error);

	entry->wait_end = end;
	entry->waited_ns = ending->time_ns - MIN(wait->began_ns, ending->time_ns);
	if (wait->began_unseen && end != WAIT_STILL_WAITING)
		entry->waited_ns = NEVER;
	return entry;
}

struct event wait_event_at(const struct wait *wait, uint64_t time_ns)
{
	return (struct event){ .pid = wait->call->event.pid,
			       .tid = wait->sleeper ? wait->sleeper : wait->call->event.tid,
			       .time_ns = time_ns };
}

void wait_finish(struct peer_waits *waits, struct wait *wait, enum wait_end end, uint64_t time_ns)
{
	const struct event ending = wait_event_at(wait, time_ns);

	if (wait->meeting.rule)
		reactions_report(&waits->reactions, wait->meeting,
				 wait_new_entry(wait, &ending, end, 0));
	wait_forget(wait);
}

void wait_give_up(struct peer_waits *waits, struct wait *wait, const struct event *ending)
{
	if (!wait->timed_out && wait_has_met_fault(waits, wait, ending->time_ns, true))
		wait->timed_out = wait_new_entry(wait, ending, WAIT_GAVE_UP, ETIMEDOUT);
	if (wait->meeting.rule)
		reactions_follow(&waits->reactions, wait->meeting, TAKE(wait->timed_out),
				 &wait->request);
	wait_forget(wait);
}

void wait_time_out(struct peer_waits *waits, struct wait *wait, uint64_t time_ns)
{
	const struct event ending = wait_event_at(wait, time_ns);

	wait->is_awaited = wait->was_read = true;
	wait->sleeper = 0;
	wait_has_met_fault(waits, wait, time_ns, true);
	wait->timed_out = wait_new_entry(wait, &ending, WAIT_GAVE_UP, ETIMEDOUT);
}

void wait_begin_sleep(struct wait *wait, const struct event *call)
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
			wait_give_up(waits, wait, NULL);
		return;
	}
	if (!wait_has_met_fault(waits, wait, now, false))
		return;
	const struct rule_hold hold = wait->meeting.rule->hold;

	if (hold.end_ns && now >= hold.end_ns)
		wait_finish(waits, wait, unfinished_end(waits, wait), hold.end_ns);
}

void wait_list_advance(struct peer_waits *waits, uint64_t now)
{
	VEC_EACH(wait, &waits->list) {
		for (size_t i = 0; i < waits->rule_count && !wait->is_over && !wait->timed_out;
		     i++) {
			uint64_t end = waits->rules[i].hold.end_ns;

			if (end && end <= now)
				wait_has_met_fault(waits, wait, end - 1, false);
		}
		if (!wait->is_over)
			advance(waits, wait, now);
	}
}

void wait_list_finish(struct peer_waits *waits, uint64_t now)
{
	wait_list_advance(waits, now);
	VEC_EACH(wait, &waits->list) {
		if (wait->timed_out)
			wait_give_up(waits, wait, NULL);
		else if (!wait->is_over)
			wait_finish(waits, wait, unfinished_end(waits, wait), now);
	}
}
