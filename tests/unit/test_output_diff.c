/* What varies by itself makes no difference, and all else does. */
#include "check.h"

#include "abi.h"
#include "base/hash.h"
#include "judge/output_diff.h"

#define GOLDENS 3
#define RUN_NS 100000000

static struct artifact artifact_of(const char *bytes, size_t length)
{
	struct artifact artifact = { .size = length,
				     .hash = hash_bytes(HASH_START, bytes, length),
				     .run_ns = RUN_NS };

	text_append(&artifact.content, bytes, length);
	return artifact;
}

/* The goldens, then the trial. It frees them. */
static char *compare(struct artifact runs[GOLDENS + 1])
{
	const struct artifact *goldens[GOLDENS] = { &runs[0], &runs[1], &runs[2] };
	char *difference = output_diff_compare(goldens, GOLDENS, &runs[GOLDENS]);

	for (size_t i = 0; i <= GOLDENS; i++)
		artifact_free(&runs[i]);
	return difference;
}

static void check_text_runs(const char *const goldens[GOLDENS], const char *trial,
			    const char *expected)
{
	struct artifact runs[GOLDENS + 1];

	for (size_t i = 0; i <= GOLDENS; i++) {
		const char *text = i < GOLDENS ? goldens[i] : trial;

		runs[i] = artifact_of(text, strlen(text));
	}
	AUTO_FREE char *difference = compare(runs);

	CHECK_TEXT(difference ? difference : "fits", expected);
}

static void constant_output_must_be_equal(void)
{
	static const char *const goldens[] = { "a\nb\n", "a\nb\n", "a\nb\n" };

	check_text_runs(goldens, "a\nb\n", "fits");
	check_text_runs(goldens, "a\nc\n", "has \"c\" in line 2, where the golden run has \"b\"");
	check_text_runs(goldens, "a\nb", "has 3 bytes, where the golden run has 4");
	check_text_runs(goldens, "", "is empty, where the golden run has 4 bytes");
	check_text_runs(goldens, "a\nb\nc\n",
			"has \"c\" in line 3, where the golden run has no more lines");
}

static void only_the_word_of_a_timestamp_may_vary(void)
{
	static const char *const goldens[] = { "[12:59:58] sum 42\n", "[12:59:59] sum 42\n",
					       "[12:59:59] sum 42\n" };

	check_text_runs(goldens, "[13:00:01] sum 42\n", "fits");
	check_text_runs(goldens, "[12:59:59] sum 41\n",
			"has \"[12:59:59] sum 41\" in line 1, where the golden run has "
			"\"[12:59:58] sum 42\"");
}

static void the_evidence_shows_the_wrong_word_and_not_the_varying_one(void)
{
#define LONG " 0123456789012345678901234567890123456789012345678901234567890123456789"
	static const char *const goldens[] = { "a1" LONG " x\n", "b2" LONG " x\n",
					       "c3" LONG " x\n" };

	check_text_runs(goldens, "d4" LONG " y\n",
			"has \"...6789012345678901234567890123456789 y\" in line 1, where the "
			"golden run has \"...6789012345678901234567890123456789 x\"");
}

static void a_varying_value_may_not_go_missing(void)
{
	static const char *const goldens[] = { "token 81f3\n", "token 07aa\n", "token c4d2\n" };

	check_text_runs(goldens, "token 9b\n", "fits");
	check_text_runs(goldens, "token \n",
			"has \"token \" in line 1, where the golden run has \"token 81f3\"");
	check_text_runs(goldens, "token 9b",
			"has \"token 9b\" in line 1, where the golden run has \"token 81f3\"");
}

static void lines_may_come_in_any_order_if_they_do(void)
{
	static const char *const goldens[] = { "a\nb\nc\n", "b\na\nc\n", "a\nb\nc\n" };

	check_text_runs(goldens, "c\nb\na\n", "fits");
	check_text_runs(goldens, "a\na\nc\n", "lacks the line \"b\", which every golden run has");
}

static void lines_with_times_may_come_in_any_order_too(void)
{
	static const char *const goldens[] = { "a 11\nb 12\nc 13\n", "b 21\na 22\nc 23\n",
					       "a 31\nb 32\nc 33\n" };

	check_text_runs(goldens, "c 41\nb 42\na 43\n", "fits");
	check_text_runs(goldens, "c 41\nb 42\nb 43\n", "has other content in its 15 bytes");
}

static void a_line_that_is_always_there_must_stay_among_optional_ones(void)
{
	static const char *const goldens[] = { "10%\nsum 42\n50%\n", "20%\nsum 42\n",
					       "sum 42\n9%\n" };

	check_text_runs(goldens, "30%\nsum 42\n", "fits");
	check_text_runs(goldens, "30%\nsum 41\n",
			"lacks the line \"sum 42\", which every golden run has");
}

static bool fits_agreeing_runs(const char *golden, const char *trial)
{
	struct artifact runs[GOLDENS + 1];

	for (size_t i = 0; i <= GOLDENS; i++)
		runs[i] = artifact_of(i < GOLDENS ? golden : trial,
				      strlen(i < GOLDENS ? golden : trial));
	AUTO_FREE char *difference = compare(runs);

	return !difference;
}

static void a_short_duration_may_differ_though_the_runs_agree(void)
{
	static const char *const pairs[][2] = {
		{ "took 0.00s\n", "took 0.07s\n" },
		{ "done in 1 ms, 5 files\n", "done in 0.08 seconds, 5 files\n" },
		{ "real\t0m0.002s\n", "real\t0m0.090s\n" },
		{ "0.00user 0:00.00elapsed\n", "0.01user 0:00.09elapsed\n" },
		{ "{\"elapsed_ms\": 0}\n", "{\"elapsed_ms\": 57}\n" },
		{ "Time: 0\n", "Time: 1\n" },
		{ "[   0.00 s] up\n", "[  0.012 s] up\n" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		CHECK(fits_agreeing_runs(pairs[i][0], pairs[i][1]));
}

static void a_number_that_was_not_measured_may_not(void)
{
	static const char *const pairs[][2] = {
		{ "total 0s\n", "total 12s\n" }, /* longer than the run */
		{ "total 12s\n", "total 0s\n" },
		{ "median 45ms\n", "median 0ms\n" }, /* the runs would not agree on it by chance */
		{ "128 kb/s\n", "0 kb/s\n" },
		{ "0m\n", "1m\n" },
		{ "user 1\n", "user 0\n" },
		{ "5 files in 0.00s\n", "4 files in 0.01s\n" },
		{ "took 0.00s\n", "took \n" },
		{ "a0s\n", "a1s\n" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		CHECK(!fits_agreeing_runs(pairs[i][0], pairs[i][1]));
}

static void the_unit_of_a_varying_timing_may_change(void)
{
	static const char *const goldens[] = { "9 bytes, 81 us, 1.2 MB/s\n",
					       "9 bytes, 75 us, 1.3 MB/s\n",
					       "9 bytes, 90 us, 1.1 MB/s\n" };

	check_text_runs(goldens, "9 bytes, 12 ms, 750 B/s\n", "fits");
	check_text_runs(goldens, "8 bytes, 12 ms, 750 B/s\n",
			"has \"8 bytes, 12 ms, 750 B/s\" in line 1, where the golden run has "
			"\"9 bytes, 81 us, 1.2 MB/s\"");
}

static struct artifact random_key(uint64_t seed, size_t length, bool armoured)
{
	static const char letters[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	AUTO(text_free) struct text key = { 0 };

	text_add(&key, armoured ? "-----BEGIN KEY-----\n" : "\001");
	for (size_t i = 1; i <= length; i++) {
		uint8_t byte = sf_mix(sf_mix(seed, 0), i);

		text_append(&key, armoured ? (const void *)&letters[byte % 64] : &byte, 1);
		if (armoured && (i % 64 == 0 || i == length))
			text_add(&key, "\n");
	}
	text_add(&key, armoured ? "-----END KEY-----\n" : "");
	return artifact_of(key.bytes, key.length);
}

static void random_keys_fit_and_halves_of_them_do_not(void)
{
	for (uint64_t seed = 0; seed < 2000; seed++) {
		struct artifact runs[GOLDENS + 1];
		bool armoured = seed % 2, halved = seed % 4 > 1;

		for (size_t i = 0; i <= GOLDENS; i++)
			runs[i] = random_key(
				seed * 4 + i,
				i == GOLDENS && halved ? 810 : 1620 + sf_mix(seed, i) % 2 * 4,
				armoured);
		AUTO_FREE char *difference = compare(runs);

		CHECK((difference != NULL) == halved);
	}
}

static void only_bytes_near_a_binary_timestamp_may_vary(void)
{
	for (size_t changed = 5; changed < 100; changed += 60) {
		struct artifact runs[GOLDENS + 1];

		for (size_t i = 0; i <= GOLDENS; i++) {
			char bytes[100] = { [4] = (char)i };

			bytes[changed] = i == GOLDENS;
			runs[i] = artifact_of(bytes, sizeof(bytes));
		}
		AUTO_FREE char *difference = compare(runs);

		CHECK((difference == NULL) == (changed == 5));
	}
}

RUN_TESTS(TEST(constant_output_must_be_equal), TEST(only_the_word_of_a_timestamp_may_vary),
	  TEST(the_evidence_shows_the_wrong_word_and_not_the_varying_one),
	  TEST(a_varying_value_may_not_go_missing), TEST(lines_may_come_in_any_order_if_they_do),
	  TEST(lines_with_times_may_come_in_any_order_too),
	  TEST(a_line_that_is_always_there_must_stay_among_optional_ones),
	  TEST(a_short_duration_may_differ_though_the_runs_agree),
	  TEST(a_number_that_was_not_measured_may_not),
	  TEST(the_unit_of_a_varying_timing_may_change),
	  TEST(random_keys_fit_and_halves_of_them_do_not),
	  TEST(only_bytes_near_a_binary_timestamp_may_vary))
