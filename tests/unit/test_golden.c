#include "check.h"
#include "judge/golden.h"

static void add(struct golden_runs *set, uint64_t output, time_t started)
{
	golden_add(set, &(struct run_result){ .out.hash = output }, started);
}

static void runs_are_steady_only_within_the_minute_of_the_last(void)
{
	struct golden_runs set = { 0 };
	time_t minute = (time(NULL) / 60 + 2) * 60;

	CHECK(!golden_is_steady(&set, minute));
	add(&set, 1, time(NULL));
	add(&set, 1, set.first_ended + 1);
	CHECK(!golden_is_steady(&set, set.last_started));
	add(&set, 1, minute);
	CHECK(golden_is_steady(&set, minute + 59));
	CHECK(!golden_is_steady(&set, minute + 60));
	add(&set, 1, minute + 60);
	CHECK(golden_is_steady(&set, minute + 60));
	golden_free(&set);
}

static void runs_that_once_differed_are_never_steady(void)
{
	struct golden_runs set = { 0 };
	time_t later = time(NULL) + 10;

	add(&set, 1, time(NULL));
	add(&set, 2, later);
	add(&set, 1, later);
	CHECK(!golden_is_steady(&set, later));
	golden_free(&set);
}

RUN_TESTS(TEST(runs_are_steady_only_within_the_minute_of_the_last),
	  TEST(runs_that_once_differed_are_never_steady))
