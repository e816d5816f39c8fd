#include "run/condition_wait.h"

#include "base/clock.h"
#include "base/process.h"
#include "run/hang.h"
#include "run/injection.h"
#include "run/wait.h"
#include "sandbox/deadlock.h"

#include <sys/param.h>

#define PEER_SILENCE (2500 * MILLISECOND) /* TCP sends again at about 3 s */
#define DNS_SILENCE (21 * SECOND)	  /* the resolver asks twice, and waits 5 s each time */
#define RECOVERY (10 * SECOND) /* for the pause or the retransmission that is under way */

static size_t condition_rule(const struct run *run)
{
	for (size_t i = 0; run->engine && i < run->rule_count; i++)
		if (run->spec->faults->rules.rules.items[i].condition)
			return i;
	return NO_RULE;
}

/* The peer may be in the sandbox too, but it is not traced. */
static bool waits_for_ever(struct run *run)
{
	if (!run->sees_timers || engine_rule_counts(run->engine, run->rule_count).matched)
		return false;
	proc_scan(&run->scan);
	VEC_EACH(thread, &run->scan.threads) {
		AUTO(text_free) struct text status = { 0 };

		process_read(thread->tid, "status", &status);
		if (process_status_number(&status, "TracerPid") > 0 && !blocks_indefinitely(thread))
			return false;
	}
	return true;
}

static uint64_t end_condition(struct run *run, const char *why)
{
	strings_add(&run->recorder.details.not_covered, why);
	run_disarm(run);
	return clock_now() + run->spec->timeouts.total_ns + RECOVERY;
}

static uint64_t await_silence(struct run *run, size_t rule, uint64_t deadline)
{
	const struct timeouts *timeouts = &run->spec->timeouts;

	while (!engine_rule_counts(run->engine, rule).fired)
		if (run_await(run, &run->main, MIN(deadline, clock_now() + POLL_INTERVAL)) ||
		    run->aborted || clock_now() >= deadline)
			return deadline;

	bool is_dns = run->spec->faults->rules.rules.items[rule].condition == CONDITION_DNS_DOWN;
	uint64_t start = clock_now(), last_awake = start;
	uint64_t patience = is_dns ? DNS_SILENCE : PEER_SILENCE;

	while (!run_await(run, &run->main, clock_now() + POLL_INTERVAL) && !run->aborted) {
		if (!waits_for_ever(run))
			last_awake = clock_now();
		if (clock_now() - last_awake > timeouts->scale * timeouts->disarm_after_ns)
			return 0;
		if (last_awake - start >= patience)
			return end_condition(
				run,
				"it outlasted a silent peer with a timeout of its own, so the "
				"silence was ended; what it does at that timeout was not tried");
	}
	return deadline;
}

uint64_t await_under_condition(struct run *run, uint64_t deadline)
{
	size_t rule = condition_rule(run);

	if (rule == NO_RULE)
		return deadline;
	if (condition_info(run->spec->faults->rules.rules.items[rule].condition)->is_silence)
		return await_silence(run, rule, deadline);
	if (run_await(run, &run->main, deadline) || run->aborted || clock_now() < deadline ||
	    !run_fired(run) || waits_for_ever(run) || find_spinning_thread(run))
		return 0;
	return end_condition(run, "it was still trying again after pauses, so the condition was "
				  "ended; whether it would have given up was not tried");
}

/* NULL unless a fault silences one. */
static const char *silent_service(const struct fault_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		const struct rule *rule = fault_set_rule(set, i);

		if (rule && rule->condition && condition_info(rule->condition)->is_silence &&
		    set->faults[i].call.service)
			return set->faults[i].call.service;
	}
	return NULL;
}

bool prolong_silence(struct run *run, uint64_t since, struct deadlines *deadlines)
{
	const struct timeouts *timeouts = &run->spec->timeouts;

	if (!run->stats->became_ready || !silent_service(run->spec->faults))
		return false;
	if (!run->silence_end)
		run->silence_end = since + PEER_SILENCE;
	if (clock_now() >= run->silence_end ||
	    run->silence_end + RECOVERY > run->start + timeouts->total_ns)
		return false;
	deadlines->disarm = run->silence_end;
	/* The next retransmission may take as long again. */
	deadlines->timeout =
		MAX(deadlines->timeout, run->silence_end + PEER_SILENCE + timeouts->request_ns);
	return true;
}

void note_ended_silence(struct run *run)
{
	const char *service = run->armed ? NULL : silent_service(run->spec->faults);

	if (service)
		strings_take(
			&run->recorder.details.not_covered,
			xformat("a request still waited for the silent service \"%s\", so the "
				"silence was ended; whether it has a longer timeout was not tried",
				service));
}
