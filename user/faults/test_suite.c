#include "faults/test_suite.h"

#include "profile/test_code.h"

static const struct backtrace *stack_of_harm(const struct trial_result *result)
{
	return result->verdict == VERDICT_HANG ? &result->hang_stack : &result->crash_stack;
}

/* A failed call is in the code under test. Any other fault may have hit the runner as well. */
static bool may_be_runner(const struct trial_result *result)
{
	return result->fault_kind != FAULT_CALL &&
	       (result->verdict == VERDICT_HANG || result->verdict == VERDICT_CRASH) &&
	       !reaches_code_under_test(stack_of_harm(result));
}

static void excuse(struct trial_result *result)
{
	free(result->effect);
	free(TAKE(result->test));
	result->verdict = VERDICT_ERROR_EXIT;
	result->effect = xstrdup("does not finish its tests");
	strings_add(&result->not_covered,
		    "a crash or hang whose stack does not show the code under test was taken for "
		    "the test runner's, unless a failed call had caused it");
}

void judge_in_test_suite(struct trial *trial)
{
	struct trial_result *result = &trial->result;

	if (!trial->env->is_test_suite || !trial_result_is_finding(result))
		return;
	if (may_be_runner(result)) {
		excuse(result);
		return;
	}
	/* The runner's first new line only marks the test as failed. */
	free(TAKE(result->said));
	strings_free(&result->key_lines);
	if (!result->test)
		result->test = test_of_stack(stack_of_harm(result));
	if (!result->test)
		result->test = test_of_stack(&result->stack);
}
