#include "check.h"

#include "abi.h"
#include "base/clock.h"
#include "base/json_read.h"
#include "base/map.h"
#include "base/number.h"
#include "base/path.h"
#include "base/quote.h"

static void map_agrees_with_an_array(void)
{
	struct map map = { 0 };
	void *model[500] = { 0 };

	for (uint64_t step = 0; step < 100000; step++) {
		uint64_t draw = sf_mix(1, step), key = draw % COUNT_OF(model);

		CHECK(map_get(&map, key << 40) == model[key]);
		if (draw >> 63) {
			model[key] = &model[step % COUNT_OF(model)];
			map_put(&map, key << 40, model[key]);
		} else {
			CHECK(map_remove(&map, key << 40) == TAKE(model[key]));
		}
	}
	map_free(&map, NULL);
}

static void paths_join_lexically(void)
{
	static const char *const cases[][3] = {
		{ "/a/b", "c", "/a/b/c" }, { "/a/b", "../c/./d//", "/a/c/d" },
		{ "/a", "/x", "/x" },	   { "/a", "../../..", "/" },
		{ "/", "", "/" },	   { "/a", "..b", "/a/..b" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *joined = path_join(cases[i][0], cases[i][1]);

		CHECK_TEXT(joined, cases[i][2]);
	}
	CHECK(path_is_under("/a/b", "/a") && path_is_under("/a", "/a") && path_is_under("/a", "/"));
	CHECK(!path_is_under("/ab", "/a") && !path_is_under("/a", "/a/b"));
}

static void caches_and_counters_are_ignored(void)
{
	const struct strings none = { 0 };

	CHECK(path_is_ignored("/app/__pycache__/a.pyc", &none, "/app"));
	CHECK(path_is_ignored("/tmp/hsperfdata_root/7", &none, "/app"));
	CHECK(!path_is_ignored("/app/hsperfdata_root/7", &none, "/app"));
	CHECK(!path_is_ignored("/home/.cache/app/state", &none, "/home/.cache/app"));
}

static void quoting_makes_bytes_harmless(void)
{
	AUTO_FREE char *printable = quote_string("a\033[2J\n\xff\xc3\xa9\xc2\x9b");
	AUTO(strings_free) struct strings argv = { 0 };

	CHECK_TEXT(printable, "a\\x1b[2J\\n\\xff\xc3\xa9\\xc2\\x9b");
	strings_add_argv(&argv, (char *[]){ "echo", "", "it's $HOME", "a=b:c", NULL });

	AUTO_FREE char *command = quote_command(&argv);

	CHECK_TEXT(command, "echo '' 'it'\\''s $HOME' a=b:c");
}

static void only_well_formed_utf8_is_kept(void)
{
	static const char *const cases[][2] = {
		{ "\xe2\x82\xac \xf0\x9f\x98\x80", "\xe2\x82\xac \xf0\x9f\x98\x80" },
		{ "\xc0\xaf\xe0\x9f\xbf", "\\xc0\\xaf\\xe0\\x9f\\xbf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" },
		{ "\xe2\x82 \x80\xe2\x82", "\\xe2\\x82 \\x80\\xe2\\x82" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *printable = quote_string(cases[i][0]);

		CHECK_TEXT(printable, cases[i][1]);
	}
}

static void durations_take_units(void)
{
	struct error err;
	uint64_t ns = 0;

	CHECK(parse_duration("1.5s", 1, &ns, &err) == 0 && ns == 1500 * MILLISECOND);
	CHECK(parse_duration("1e3ns", 1, &ns, &err) == 0 && ns == MICROSECOND);
	CHECK(parse_duration("7", MICROSECOND, &ns, &err) == 0 && ns == 7000);
	CHECK(parse_duration("-1", 1, &ns, &err) < 0 && parse_duration("inf", 1, &ns, &err) < 0);
	CHECK(parse_duration("1e30s", 1, &ns, &err) < 0 &&
	      parse_duration("0x10", 1, &ns, &err) < 0);
}

static void json_rejects_what_would_silently_change(void)
{
	static const char *const cases[][2] = {
		{ "[18446744073709551616]", "line 1, column 2: 18446744073709551616 is out of "
					    "range (it must fit in 64 bits)" },
		{ "{\"a\": {\"a\": 1},\n \"a\": 2}",
		  "line 2, column 2: the key \"a\" appears twice" },
		{ "[NaN]", "line 1, column 2: NaN, Infinity and single quotes are not JSON" },
		{ " \n", "it is empty" },
	};
	AUTO_JSON struct json_object *value = NULL;
	struct error err;
	uint64_t number = 0;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		CHECK(json_parse(cases[i][0], &value, &err) < 0);
		CHECK_TEXT(err.message, cases[i][1]);
	}
	CHECK(json_parse("[18446744073709551615, -1, \"N\\\"\"]", &value, &err) == 0);
	CHECK(json_get_u64(json_item(json_root(value), 0), 0, UINT64_MAX, &number, &err) == 0);
	CHECK(number == UINT64_MAX);
	CHECK(json_get_u64(json_item(json_root(value), 1), 0, UINT64_MAX, &number, &err) < 0);
}

RUN_TESTS(TEST(map_agrees_with_an_array), TEST(paths_join_lexically),
	  TEST(caches_and_counters_are_ignored), TEST(quoting_makes_bytes_harmless),
	  TEST(only_well_formed_utf8_is_kept), TEST(durations_take_units),
	  TEST(json_rejects_what_would_silently_change))
