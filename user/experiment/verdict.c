#include "experiment/verdict.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/param.h>

/* The last time up to `until_ns` at which a fault changes. The start of the faults counts. */
static uint64_t last_change(const struct experiment_phase *phase, uint64_t until_ns)
{
	uint64_t last = 0;

	VEC_EACH(fault, &phase->faults) {
		uint64_t until = MIN(until_ns, phase->duration_ns - 1), change = fault->start_ns;

		if (change > until)
			continue;
		if (fault->every_ns)
			change += (MIN(until, fault->end_ns - 1) - change) / fault->every_ns *
				  fault->every_ns;
		else if (fault->kind != EXPERIMENT_KILL && fault->end_ns <= until)
			change = fault->end_ns;
		last = MAX(last, change);
	}
	return last;
}

/* With recover_within, may_fail ends with the faults, if they end before the phase does. */
static uint64_t may_fail_until(const struct experiment_phase *phase)
{
	if (!phase->recover_within_ns || !phase->faults.count)
		return NEVER;
	VEC_EACH(fault, &phase->faults)
		if (fault->kind != EXPERIMENT_KILL && fault->end_ns >= phase->duration_ns)
			return NEVER;
	return last_change(phase, NEVER);
}

static uint64_t since(uint64_t origin_ns, uint64_t time_ns)
{
	return time_ns > origin_ns ? time_ns - origin_ns : 0;
}

bool phase_allows_failure(const struct experiment_phase *phase, struct phase_times times,
			  size_t probe, uint64_t start_ns, uint64_t end_ns)
{
	uint64_t start = since(times.origin_ns, start_ns), end = since(times.origin_ns, end_ns);

	if (phase->expectations.items[probe].may_fail && start < may_fail_until(phase))
		return true;
	return phase->recover_within_ns &&
	       start < last_change(phase, end) + phase->recover_within_ns;
}

struct latencies {
	VEC(uint64_t) list;
};

static void latencies_free(struct latencies *latencies)
{
	VEC_FREE(&latencies->list);
}

static int compare_latencies(const void *one, const void *other)
{
	uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;

	return (a > b) - (a < b);
}

/* By nearest rank, so it is a latency that was measured. */
static uint64_t latency_at(const struct latencies *sorted, size_t percent)
{
	return sorted->list.count
		       ? sorted->list.items[howmany(sorted->list.count * percent, 100) - 1]
		       : 0;
}

/* A probe's attempts in one phase. */
struct evidence {
	struct latencies all, held; /* of successes: all, and those that had to hold */
	const struct probe_attempt *first_error;
	uint64_t last_failure_ns; /* when it started */
};

static void evidence_free(struct evidence *evidence)
{
	latencies_free(&evidence->all);
	latencies_free(&evidence->held);
}

struct subject {
	const struct experiment_phase *phase;
	int index;
	struct phase_times times;
	size_t probe;
	const struct probe_history *history;
};

static struct evidence gather(const struct subject *subject)
{
	struct evidence evidence = { 0 };

	VEC_EACH(attempt, &subject->history->attempts) {
		if (attempt->phase != subject->index)
			continue;
		if (attempt->outcome == ATTEMPT_FAILED && !evidence.first_error)
			evidence.first_error = attempt;
		if (attempt->outcome != ATTEMPT_OK) {
			evidence.last_failure_ns = MAX(evidence.last_failure_ns, attempt->start_ns);
			continue;
		}
		*VEC_ADD(&evidence.all.list) = attempt->latency_ns;
		/* It was over before the faults, so it would only dilute what they did. */
		if (attempt->start_ns + attempt->latency_ns < subject->times.origin_ns)
			continue;
		if (!phase_allows_failure(subject->phase, subject->times, subject->probe,
					  attempt->start_ns,
					  attempt->start_ns + attempt->latency_ns))
			*VEC_ADD(&evidence.held.list) = attempt->latency_ns;
	}
	VEC_SORT(&evidence.all.list, compare_latencies);
	VEC_SORT(&evidence.held.list, compare_latencies);
	return evidence;
}

static void measure_recovery(const struct subject *subject, const struct evidence *evidence,
			     struct probe_tally *tally)
{
	const struct probe_attempt *good = NULL;

	VEC_EACH(attempt, &subject->history->attempts)
		if (attempt->phase == subject->index &&
		    attempt->start_ns > evidence->last_failure_ns &&
		    (!good || attempt->start_ns < good->start_ns))
			good = attempt;
	tally->recovered = subject->phase->recover_within_ns && tally->failed && good;
	if (!tally->recovered)
		return;
	uint64_t start = since(subject->times.origin_ns, good->start_ns);
	uint64_t end = since(subject->times.origin_ns, good->start_ns + good->latency_ns);
	uint64_t change = last_change(subject->phase, end);

	/* An attempt that waited through the end of a fault shows nothing until it has ended. */
	tally->recovery_ns = (change > start ? end : start) - change;
}

static char *explain_errors(const struct subject *subject, const struct evidence *evidence,
			    uint64_t errors)
{
	const struct thresholds *limits =
		&subject->phase->expectations.items[subject->probe].thresholds;
	uint64_t total = errors + evidence->held.list.count;
	struct text reason = { 0 };

	if (errors <= limits->max_errors ||
	    100 * (double)errors <= limits->max_error_percent * (double)total)
		return NULL;
	text_format(&reason, "%" PRIu64 " of %" PRIu64 " attempt%s failed", errors, total,
		    plural(total));
	if (subject->phase->recover_within_ns)
		text_format(&reason, " after the %s for recovery",
			    duration_label(subject->phase->recover_within_ns).text);
	if (limits->max_errors)
		text_format(&reason, ", and %" PRIu64 " may", limits->max_errors);
	if (limits->max_error_percent > 0)
		text_format(&reason, ", and %g%% may", limits->max_error_percent);
	text_format(&reason, ": %s", evidence->first_error ? evidence->first_error->error : "");
	return text_take(&reason);
}

static char *explain(const struct subject *subject, const struct evidence *evidence,
		     const struct probe_tally *tally)
{
	static const size_t percents[] = { [P50] = 50, [P95] = 95, [P99] = 99 };
	const struct expectation *expected = &subject->phase->expectations.items[subject->probe];
	bool is_exempt = expected->may_fail && may_fail_until(subject->phase) == NEVER;
	char *errors = explain_errors(subject, evidence, tally->failed - tally->allowed);

	if (errors)
		return errors;
	if (expected->must_fail && !tally->failed)
		return xformat("it must fail, but all %" PRIu64 " attempts succeeded", tally->ok);
	if (!is_exempt && !evidence->held.list.count)
		return xstrdup("no attempt succeeded while it had to hold; lengthen the phase, or "
			       "shorten \"every\"");
	for (enum percentile i = 0; i < PERCENTILE_COUNT; i++) {
		uint64_t limit = expected->thresholds.latency_ns[i];
		uint64_t measured = latency_at(&evidence->held, percents[i]);

		if (limit && measured > limit)
			return xformat("its %s latency is %s, above %s", percentile_name(i),
				       duration_label(measured).text, duration_label(limit).text);
	}
	return NULL;
}

static void judge_probe(const struct subject *subject, struct phase_result *phase)
{
	AUTO(evidence_free) struct evidence evidence = gather(subject);
	struct probe_tally *tally = &phase->probes.items[subject->probe];

	tally->p50_ns = latency_at(&evidence.all, 50);
	tally->p95_ns = latency_at(&evidence.all, 95);
	tally->p99_ns = latency_at(&evidence.all, 99);
	tally->max_ns = latency_at(&evidence.all, 100);
	measure_recovery(subject, &evidence, tally);
	/* A phase that was cut short has shown only its errors. */
	tally->reason = phase->state == PHASE_ABORTED
				? explain_errors(subject, &evidence, tally->failed - tally->allowed)
				: explain(subject, &evidence, tally);
	tally->passed = !tally->reason;
	if (tally->reason)
		strings_take(&phase->reasons,
			     xformat("probe %s: %s", subject->history->name, tally->reason));
}

static bool was_probed(const struct experiment_result *result, const struct fault_history *fault)
{
	VEC_EACH(span, &fault->spans)
		VEC_EACH(probe, &result->probes)
			VEC_EACH(attempt, &probe->attempts)
				if (attempt->start_ns + attempt->latency_ns > span->start_ns &&
				    (fault->kind == EXPERIMENT_KILL ||
				     attempt->start_ns < span->end_ns))
					return true;
	return false;
}

static void judge_fault(const struct experiment_result *result, struct fault_history *fault,
			struct phase_result *phase)
{
	if (fault->fired)
		free(TAKE(fault->unfired_reason));
	else if (!fault->spans.count) {
		free(fault->unfired_reason);
		fault->unfired_reason = xstrdup("the target was not running");
	}
	if (phase->state == PHASE_ABORTED)
		return;
	if (!fault->fired)
		strings_take(&phase->reasons,
			     xformat("%s on %s never fired%s%s", fault->text, fault->target,
				     fault->unfired_reason ? ": " : "",
				     fault->unfired_reason ? fault->unfired_reason : ""));
	else if (!was_probed(result, fault))
		strings_take(&phase->reasons,
			     xformat("no probe made an attempt that %s on %s could have failed; "
				     "shorten \"every\"",
				     fault->text, fault->target));
}

void phase_judge(const struct experiment *experiment, size_t index, struct phase_times times,
		 struct experiment_result *result)
{
	struct phase_result *phase = &result->phases.items[index];
	struct subject subject = { &experiment->phases.items[index], (int)index, times, 0, NULL };

	for (; subject.probe < result->probes.count; subject.probe++) {
		subject.history = &result->probes.items[subject.probe];
		judge_probe(&subject, phase);
	}
	VEC_EACH(fault, &phase->faults)
		judge_fault(result, fault, phase);
	if (phase->state != PHASE_ABORTED)
		phase->state = phase->reasons.count ? PHASE_FAILED : PHASE_PASSED;
}
