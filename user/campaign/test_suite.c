#include "campaign/test_suite.h"

#include "profile/test_code.h"
#include "target/test_command.h"

static bool is_test_suite(const struct target *target, const struct profile *profile)
{
	return !target_is_server(target) &&
	       (target_test_runner(target) || (profile && profile_shows_tests(profile)));
}

/* Any fault but a failed call outlasts its test, and then hits the runner. */
struct plan_options test_suite_options(const struct campaign_settings *settings,
				       const struct profile *profile)
{
	struct plan_options options = settings->plan;

	options.is_test_suite = strcmp(settings->kind, CAMPAIGN_SYSCALLS) == 0 &&
				is_test_suite(settings->target, profile);
	if (options.is_test_suite && !options.kinds)
		options.kinds = KIND_BIT(FAULT_CALL);
	return options;
}

static bool has_site_under_test(const struct profile *profile)
{
	VEC_EACH(site, &profile->sites)
		if (reaches_code_under_test(&site->stack))
			return true;
	return false;
}

void test_suite_add_notes(const struct campaign_settings *settings, const struct profile *profile,
			  struct strings *not_covered)
{
	/* These are the notes of surveys whose trials are not planned. */
	if (!settings->plan.kinds)
		strings_free(not_covered);
	strings_add(not_covered,
		    "the target is a test suite, so its output and files were not compared, and a "
		    "test that fails under a fault is no finding");
	if (profile->sites.count && !has_site_under_test(profile))
		strings_add(not_covered,
			    "the code under test makes no system call that sysfault could see; an "
			    "installed package counts as a library, so run the tests on its "
			    "source tree, as after pip install -e");
}
