/* How many reruns a finding gets. This file takes the place of trial/trial.c. */
#include "check.h"
#include "trial/confirm.h"

struct scripted_trial {
	struct trial trial;
	const enum verdict *verdicts;
	int runs;
};

int trial_run_once(struct trial *trial, UNUSED struct run_options options, UNUSED struct error *err)
{
	struct scripted_trial *scripted = (struct scripted_trial *)trial;

	trial->result.verdict = scripted->verdicts[scripted->runs++];
	return 0;
}

int trial_run(struct trial *trial, struct run_options options, struct error *err)
{
	return trial_run_once(trial, options, err);
}

static void check_confirming(enum verdict first, enum verdict third, int runs,
			     enum verdict expected)
{
	const struct target target = { 0 };
	const struct run_env env = { .target = &target };
	const struct trial_source_ops source = { 0 };
	const enum verdict verdicts[] = { VERDICT_HANDLED, VERDICT_HANDLED, third };
	struct scripted_trial scripted = { { .env = &env, .source = &source }, verdicts, 0 };

	CHECK(trial_confirm(&scripted.trial, first, &(struct error){ 0 }) == 0);
	CHECK(scripted.runs == runs && scripted.trial.result.verdict == expected);
}

static void what_may_depend_on_a_race_gets_three_reruns(void)
{
	const enum verdict racy[] = { VERDICT_CRASH, VERDICT_SILENT_CORRUPTION, VERDICT_DATA_LOSS,
				      VERDICT_NO_RECOVERY };

	for (size_t i = 0; i < COUNT_OF(racy); i++) {
		check_confirming(racy[i], racy[i], 3, racy[i]);
		check_confirming(racy[i], VERDICT_HANDLED, 3, VERDICT_HANDLED);
	}
}

static void a_hang_gets_one(void)
{
	check_confirming(VERDICT_HANG, VERDICT_HANG, 1, VERDICT_HANDLED);
}

RUN_TESTS(TEST(what_may_depend_on_a_race_gets_three_reruns), TEST(a_hang_gets_one))
