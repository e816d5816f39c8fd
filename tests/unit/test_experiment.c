/* Judging a phase from attempts at times that no real run can be made to have. */
#include "check.h"

#include "base/clock.h"
#include "base/document.h"
#include "experiment/new_result.h"
#include "experiment/read.h"
#include "experiment/verdict.h"

struct timed_attempt {
	uint64_t start_ms, latency_ms;
	enum attempt_outcome outcome;
};

/* The phase starts at 0, and its faults count from 1 s. A latency of 0 ends the attempts. */
static struct experiment_result judge(const char *phase, const struct timed_attempt *attempts)
{
	AUTO_FREE char *text = xformat("format: sysfault-experiment\nversion: 1\n"
				       "targets: {app: {container: app}}\n"
				       "probes: [{name: p, tcp: '127.0.0.1:1'}]\nphases: [%s]\n",
				       phase);
	AUTO(experiment_free) struct experiment experiment = { .path = "plan.yaml" };
	struct error err;

	CHECK(document_parse(experiment.path, text, &experiment.document, &err) == 0);
	CHECK(experiment_decode(&experiment, &err) == 0);

	struct experiment_result result = new_result(&experiment, "");
	struct phase_result *only = result.phases.items;
	struct probe_tally *tally = VEC_ADD(&only->probes);

	only->state = PHASE_PASSED;
	for (; attempts->latency_ms; attempts++) {
		*VEC_ADD(&result.probes.items->attempts) =
			(struct probe_attempt){ .start_ns = attempts->start_ms * MILLISECOND,
						.latency_ns = attempts->latency_ms * MILLISECOND,
						.outcome = attempts->outcome };
		tally->ok += attempts->outcome == ATTEMPT_OK;
		tally->failed += attempts->outcome != ATTEMPT_OK;
		tally->allowed += attempts->outcome == ATTEMPT_ALLOWED;
	}
	phase_judge(&experiment, 0, (struct phase_times){ .origin_ns = SECOND }, &result);
	return result;
}

static void successes_before_the_faults_do_not_lower_the_latency(void)
{
	AUTO(experiment_result_free)
	struct experiment_result result = judge(
		"{name: slow, for: 1s, faults: [{pause: true}], thresholds: {p: {p50: 100ms}}}",
		(struct timed_attempt[]){ { 100, 1, ATTEMPT_OK },
					  { 500, 1, ATTEMPT_OK },
					  { 1200, 800, ATTEMPT_OK },
					  { 0 } });

	CHECK_TEXT(result.phases.items->probes.items->reason,
		   "its p50 latency is 800ms, above 100ms");
}

static uint64_t recovery_from_pause(struct timed_attempt first_success)
{
	AUTO(experiment_result_free)
	struct experiment_result result = judge(
		"{name: pause, for: 5s, faults: [{pause: 2s}], recover_within: 2s}",
		(struct timed_attempt[]){ { first_success.start_ms - 100, 1, ATTEMPT_ALLOWED },
					  first_success,
					  { 0 } });

	CHECK(result.phases.items->probes.items->recovered);
	return result.phases.items->probes.items->recovery_ns / MILLISECOND;
}

static void recovery_counts_from_the_end_of_the_fault(void)
{
	CHECK(recovery_from_pause((struct timed_attempt){ 3400, 5, ATTEMPT_OK }) == 400);
	CHECK(recovery_from_pause((struct timed_attempt){ 2250, 760, ATTEMPT_OK }) == 10);
	CHECK(recovery_from_pause((struct timed_attempt){ 3050, 5, ATTEMPT_OK }) == 50);
}

RUN_TESTS(TEST(successes_before_the_faults_do_not_lower_the_latency),
	  TEST(recovery_counts_from_the_end_of_the_fault))
