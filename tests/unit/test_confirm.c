/* How many reruns a finding gets. This file takes the place of trial/trial.c. */
#include "check.h"
#include "trial/confirm.h"

#define MAX_RERUNS 8

struct scripted_trial {
	struct trial trial;
	const enum verdict *verdicts;
	int runs;
	const char *const *evidence; /* NULL if it is always the same */
};

int trial_run_once(struct trial *trial, UNUSED struct run_options options, UNUSED struct error *err)
{
	struct scripted_trial *scripted = (struct scripted_trial *)trial;

	trial->result.evidence =
		(char *)(scripted->evidence ? scripted->evidence[scripted->runs] : "");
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
	struct scripted_trial scripted = { { .env = &env, .source = &source }, verdicts, 0, NULL };

	CHECK(trial_confirm(&scripted.trial, first, "", &(struct error){ 0 }) == 0);
	CHECK(scripted.runs == runs && scripted.trial.result.verdict == expected);
	CHECK(scripted.trial.result.not_covered.count == (runs > 1 && expected != first));
	strings_free(&scripted.trial.result.not_covered);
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

/* Each letter is a rerun's difference, and "-" a right result. The first run had "a". */
static void check_wrong_results(const char *script, bool may_be_timing, enum verdict expected)
{
	const struct target target = { 0 };
	const struct run_env env = { .target = &target };
	const struct trial_source_ops source = { 0 };
	enum verdict verdicts[MAX_RERUNS] = { 0 };
	char letters[MAX_RERUNS][2] = { 0 };
	const char *evidence[MAX_RERUNS] = { 0 };
	struct scripted_trial scripted = {
		{ .env = &env, .source = &source, .may_be_timing = may_be_timing },
		verdicts,
		0,
		evidence
	};

	for (size_t i = 0; script[i]; i++) {
		verdicts[i] = script[i] == '-' ? VERDICT_NO_CHANGE : VERDICT_SILENT_CORRUPTION;
		letters[i][0] = script[i];
		evidence[i] = letters[i];
	}
	CHECK(trial_confirm(&scripted.trial, VERDICT_SILENT_CORRUPTION, "a",
			    &(struct error){ 0 }) == 0);
	CHECK(scripted.runs == (int)strlen(script) && scripted.trial.result.verdict == expected);
	strings_free(&scripted.trial.result.not_covered);
}

static void a_wrong_result_needs_the_same_difference_twice(void)
{
	check_wrong_results("a", false, VERDICT_SILENT_CORRUPTION);
	check_wrong_results("b-b", false, VERDICT_SILENT_CORRUPTION);
	check_wrong_results("bc-", false, VERDICT_NO_CHANGE);
	check_wrong_results("--b-", false, VERDICT_NO_CHANGE);
}

static void a_result_that_is_always_wrong_may_differ_each_time(void)
{
	check_wrong_results("bcd", false, VERDICT_SILENT_CORRUPTION);
}

static void what_may_be_timing_must_come_three_times_in_a_row(void)
{
	check_wrong_results("aa-", true, VERDICT_NO_CHANGE);
	check_wrong_results("a-aa-", true, VERDICT_NO_CHANGE);
	check_wrong_results("-aaa", true, VERDICT_SILENT_CORRUPTION);
}

RUN_TESTS(TEST(a_wrong_result_needs_the_same_difference_twice),
	  TEST(a_result_that_is_always_wrong_may_differ_each_time),
	  TEST(what_may_be_timing_must_come_three_times_in_a_row),
	  TEST(what_may_depend_on_a_race_gets_three_reruns), TEST(a_hang_gets_one))
