#include "observe/peer_gaps.h"

#include "base/process.h"
#include "observe/wait_list.h"

/* Under silence no answer can come, so whatever ends a wait is the program's own doing. */
static bool may_be_answered(const struct peer_waits *waits, const struct wait *wait, uint64_t now)
{
	const struct peer_rule *rule = wait->meeting.rule
					       ? wait->meeting.rule
					       : wait_list_rule_at(waits, &wait->request, now);

	if (!rule || peer_rule_effect(rule, &wait->request) == EFFECT_RESET)
		return true;
	return wait->began_ns < rule->hold.begin_ns
		       ? !wait->meeting.rule ||
				 peer_rule_effect(rule, &wait->request) == EFFECT_DELAY
		       : peer_rule_effect(rule, &wait->request) == EFFECT_DELAY &&
				 now >= wait->began_ns + rule->rule->delay_ns[AT_ENTRY];
}

void peer_gap_begin(struct peer_waits *waits)
{
	uint64_t now = clock_now();

	VEC_EACH(wait, &waits->list) {
		if (!wait->timed_out && may_be_answered(waits, wait, now))
			wait_finish(waits, wait, WAIT_UNSEEN, now);
	}
	reactions_flush(&waits->reactions, NEVER);
	wait_list_remove_finished(waits);
}

bool peer_gap_take_sleeper(struct peer_waits *waits, const struct event *call)
{
	struct wait *wait = wait_list_find(waits, call);
	const struct peer_rule *rule = wait_list_rule_at(waits, &call->on, call->time_ns);

	if (!wait && (!rule || peer_rule_effect(rule, &call->on) != EFFECT_SILENCE))
		return true;
	if (!wait && !call->stack)
		return false;
	if (!wait && (wait = wait_list_add(waits, call)))
		wait->began_unseen = true;
	if (wait && wait->sleeper != call->tid) {
		wait_begin_sleep(wait, call);
		wait->asleep_since_ns = 0;
	}
	if (wait)
		wait->seen_ns = call->time_ns;
	return true;
}

void peer_gap_keep_sleeper(struct peer_waits *waits, const struct event *call)
{
	struct wait *wait = wait_list_find(waits, call);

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

void peer_gap_check(struct peer_waits *waits, uint64_t now)
{
	VEC_EACH(wait, &waits->list) {
		const struct event ending = wait_event_at(wait, now);

		if (!wait->timed_out && may_be_answered(waits, wait, now)) {
			wait_finish(waits, wait, WAIT_UNSEEN, now);
			continue;
		}
		bool is_closed = !is_open(wait);

		if (!wait->timed_out && (is_closed ? wait->is_awaited || wait->sleeper
						   : wait->sleeper && wait->seen_ns < now))
			wait_time_out(waits, wait, now);
		if (wait->timed_out)
			wait->timed_out->closed |= is_closed;
		if (is_closed)
			wait_give_up(waits, wait, &ending);
	}
	wait_list_remove_finished(waits);
}

void peer_gap_take_request(struct peer_waits *waits, const struct event *request)
{
	const struct request_site *site = map_get(&waits->requests, request->on.site);

	if (!site || site->is_ambiguous || !site->gets_answers || request->on.is_accepted ||
	    site->call->event.pid != request->pid || wait_list_find(waits, request))
		return;
	struct event call = site->call->event;

	call.time_ns = request->time_ns;
	call.tid = request->tid;
	call.inner_tid = request->inner_tid;
	call.address = request->address;
	call.on = request->on;
	call.args[0] = request->on.fd;

	struct wait *wait = wait_list_add(waits, &call);

	if (wait)
		wait->in_loop = wait->has_wait_stack = wait->is_awaited = true;
}
