#include "run/silence.h"

#include "base/clock.h"
#include "base/process.h"
#include "run/injection.h"
#include "run/wait.h"
#include "sandbox/deadlock.h"

#define PEER_SILENCE (1500 * MILLISECOND) /* beyond the trial's timeout */
#define DNS_SILENCE (20 * SECOND)	  /* the resolver asks twice, and waits 5 s each time */

/* CONDITION_NONE if no silence has begun. */
static enum condition silence_of(const struct run *run)
{
	const struct ruleset *rules = &run->spec->faults->rules;

	for (size_t i = 0; run->armed && run->engine && i < run->rule_count; i++)
		if (condition_info(rules->rules.items[i].condition)->is_silence &&
		    engine_rule_counts(run->engine, i).fired)
			return rules->rules.items[i].condition;
	return CONDITION_NONE;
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

bool outwait_silence(struct run *run)
{
	enum condition silence = silence_of(run);
	uint64_t start = clock_now();

	if (!silence || waits_for_ever(run) ||
	    run_await(run, &run->main,
		      start + (silence == CONDITION_DNS_DOWN ? DNS_SILENCE : PEER_SILENCE)) ||
	    waits_for_ever(run))
		return false;
	strings_add(&run->recorder.details.not_covered,
		    "it waits for a silent peer with a timeout longer than a trial, so the silence "
		    "was ended; what it does at that timeout was not tried");
	run_disarm(run);
	return true;
}
