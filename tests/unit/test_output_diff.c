/* What varies by itself makes no difference, and all else does. */
#include "check.h"

#include "abi.h"
#include "base/hash.h"
#include "judge/output_diff.h"

#define GOLDENS 3

static struct artifact artifact_of(const char *bytes, size_t length)
{
	struct artifact artifact = { .size = length,
				     .hash = hash_bytes(HASH_START, bytes, length) };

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
	check_text_runs(goldens, "a\na\nc\n", "has other content in its 6 bytes");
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
	  TEST(a_varying_value_may_not_go_missing), TEST(lines_may_come_in_any_order_if_they_do),
	  TEST(random_keys_fit_and_halves_of_them_do_not),
	  TEST(only_bytes_near_a_binary_timestamp_may_vary))
