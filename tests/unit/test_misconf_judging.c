/* What counts as naming the culprit, as a new line, as the same value, and as the failed call. */
#include "check.h"

#include "judge/new_lines.h"
#include "misconf/mention.h"
#include "misconf/value_equal.h"
#include "observe/failed_call.h"

static enum mention names(const char *key, const char *value, const char *line)
{
	const struct mention_keys culprit = { key, "", value, "/etc/app.conf", 12 };
	AUTO(line_diff_free) struct line_diff diff = { 0 };

	line_diff_add_trial(&diff, NULL, line);
	return mention_of(&culprit, diff.fresh.items[0].cleaned);
}

static void keys_count_only_whole(void)
{
	CHECK(names("port", "x", "Bad PORT.") == MENTION_KEY);
	CHECK(names("max_size", "x", "unknown option '--max-size=x'") == MENTION_KEY);
	CHECK(names("port", "x", "unsupported transport") == MENTION_NONE);
	CHECK(names("port", "x", "tls-port is not set") == MENTION_NONE);
	CHECK(names("pid", "x", "cannot write /run/app.pid") == MENTION_NONE);
	CHECK(names("listen_port", "x", "listen_port_range is empty") == MENTION_NONE);
}

static void stemmed_words_count_when_they_stand_together(void)
{
	CHECK(names("listen_port", "x", "cannot open the listening port") == MENTION_WORDS);
	CHECK(names("MaxRequestWorkers", "x", "max of requested workers reached") == MENTION_WORDS);
	CHECK(names("log_checkpoints", "x", "LOG:  checkpoint starting") == MENTION_NONE);
	CHECK(names("maxclients", "x", "max number of clients reached") == MENTION_WORDS);
	CHECK(names("listen_port", "x", "could not bind listening socket") == MENTION_NONE);
	CHECK(names("listen_port", "x", "listening; all is well, and we now export one port") ==
	      MENTION_NONE);
}

static void values_count_outside_time_stamps(void)
{
	CHECK(names("k", "65536", "65536 is too large") == MENTION_VALUE);
	CHECK(names("k", "'/no/such'", "open /no/such/file failed") == MENTION_VALUE);
	CHECK(names("k", "1024", "needs 10240 bytes, or 1024.5") == MENTION_NONE);
	CHECK(names("k", "2026", "2026/01/02 10:11:12 failed") == MENTION_NONE);
	CHECK(names("k", "2026", "[Fri Jan 02 10:11:12.123456 2026] failed") == MENTION_NONE);
	CHECK(names("k", "510", "7:M 02 Jan 2026 10:11:12.510 # failed") == MENTION_NONE);
	CHECK(names("k", "510", "app[510]: process 510 failed") == MENTION_NONE);
	CHECK(names("k", "1", "1 worker has failed") == MENTION_NONE);
	CHECK(names("k", "1", "\"1\" is too few") == MENTION_VALUE);
}

static void lines_count_by_their_number(void)
{
	CHECK(names("k", "x", "syntax error in /etc/app.conf:12") == MENTION_LINE);
	CHECK(names("k", "x", "/etc/app.conf(12): unrecognized") == MENTION_LINE);
	CHECK(names("k", "x", "Syntax error on line 12 of it") == MENTION_LINE);
	CHECK(names("k", "x", "syntax error in /etc/app.conf:120, line 1") == MENTION_NONE);
	CHECK(names("k", "x", "cannot use /etc/app.conf") == MENTION_NONE);
}

static void only_new_lines_count(void)
{
	AUTO(line_diff_free) struct line_diff diff = { 0 };
	struct line_filters filters = { 0 };

	strings_add(&filters.drop, "^reading ");
	strings_add(&filters.purge, "id=\\w+|x*");
	line_diff_add_golden(&diff, &filters, "Mon Jan  5 10:00:00 2026 up, id=abc, key 3fa9\n");
	line_diff_add_trial(
		&diff, &filters,
		"Tue Feb 10 11:00:01 2026 up, id=def, key b2\r\nreading a\n\ndown\ndown\n");
	CHECK(diff.fresh.count == 1);
	CHECK_TEXT(diff.fresh.items[0].shown, "down");
	strings_free(&filters.drop);
	strings_free(&filters.purge);
}

static void spellings_of_one_value_are_the_same(void)
{
	static const char *const same[][2] = {
		{ "1mb", "1048576" }, { "1k", "1000" },	     { "60s", "1min" },	   { "YES", "on" },
		{ "OFF", "0" },	      { "0.9", "0.900000" }, { "0700", "448" },	   { "'a'", "a" },
		{ ".", "/srv" },      { "/tmp", "/tmp/" },   { "a 1", "b 2 a 1" }, { "", "" },
	};
	static const char *const different[][2] = {
		{ "99999", "500" },
		{ "0", "1" },
		{ "100.5", "100" },
		{ "", "10" },
		{ "x", "" },
		{ "/a", "/b" },
		{ "2000000000", "2000000001" },
		{ "2", "ON" },
	};

	for (size_t i = 0; i < COUNT_OF(same); i++)
		CHECK(value_equal(same[i][0], same[i][1], "/srv"));
	for (size_t i = 0; i < COUNT_OF(different); i++)
		CHECK(!value_equal(different[i][0], different[i][1], "/srv"));
}

static void the_failed_call_is_new_and_near_the_value(void)
{
	AUTO(strings_free) struct strings usual = { 0 };
	AUTO(strings_free) struct strings seen = { 0 };

	strings_add(&usual, "open(/proc/7/a) = ENOENT");
	strings_split(&seen,
		      "open(/proc/9/a) = ENOENT,open(/usr/share/locale/x) = ENOENT,"
		      "stat(A.class) = ENOENT,mmap(...) = ENOMEM,open(/no/such) = ENOENT",
		      ",");
	CHECK_TEXT(failed_call_pick(&seen, &usual, "'/no/such'"), "open(/no/such) = ENOENT");
	CHECK_TEXT(failed_call_pick(&seen, &usual, "99999"), "mmap(...) = ENOMEM");
	CHECK(!failed_call_pick(&usual, &usual, "x"));
}

static void a_client_that_has_gone_is_no_failed_call(void)
{
	static const int gone[] = { EPIPE, ECONNRESET, ENOTCONN };
	struct event event = { .call = syscall_named("write"),
			       .returned = true,
			       .result = -ENOSPC };
	AUTO_FREE char *full = failed_call_text(&event);

	CHECK_TEXT(full, "write(...) = ENOSPC");
	for (size_t i = 0; i < COUNT_OF(gone); i++) {
		event.result = -gone[i];
		CHECK(!failed_call_text(&event));
	}
}

RUN_TESTS(TEST(keys_count_only_whole), TEST(stemmed_words_count_when_they_stand_together),
	  TEST(values_count_outside_time_stamps), TEST(lines_count_by_their_number),
	  TEST(only_new_lines_count), TEST(spellings_of_one_value_are_the_same),
	  TEST(the_failed_call_is_new_and_near_the_value),
	  TEST(a_client_that_has_gone_is_no_failed_call))
