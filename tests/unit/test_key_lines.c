/* The lines that a report shows of a run's new output. */
#include "check.h"

#include "judge/key_lines.h"

#define STAMP "7:M 03 Feb 2031 10:11:12.013 # "

/* `wanted` has the chosen lines, and a ">" before the most telling one. */
static void check_choice(const char *output, const char *wanted)
{
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO(strings_free) struct strings chosen = { 0 };

	strings_split(&lines, output, "\n");

	const char *best = key_lines_choose(&lines, NULL, &chosen);

	VEC_EACH(line, &chosen) {
		char *marked = xformat("%s%s", strcmp(*line, best) == 0 ? ">" : "", *line);

		free(*line);
		*line = marked;
	}
	AUTO_FREE char *text = strings_join(&chosen, "\n");

	CHECK_TEXT(text, wanted);
}

static void banners_and_dumps_give_way_to_the_message(void)
{
	check_choice("=== BUG REPORT START: paste from here ===\n" STAMP "------------\n" STAMP
		     "Meditation: unrecoverable error in the accept handler\n"
		     "------ STACK ------\nBacktrace:\nserver(start+0x98c)[0x55633aebde2c]\n"
		     "RAX:0000000000000000 RBX:0000000000000001\n",
		     ">" STAMP "Meditation: unrecoverable error in the accept handler");
}

static void the_line_after_an_alarming_banner_says_why(void)
{
	check_choice("=== ASSERTION FAILED ===\n==> list.c:12 'size > 0'\n",
		     "=== ASSERTION FAILED ===\n>==> list.c:12 'size > 0'");
}

static void an_errno_is_found_behind_any_chatter(void)
{
	check_choice("loading one\nloading two\nloading three\nloading four\nloading five\n"
		     "loading six\nloading seven\nstat of journal: Input/output error\n",
		     "loading five\nloading six\nloading seven\n"
		     ">stat of journal: Input/output error");
}

static void a_traceback_shows_its_exception(void)
{
	check_choice("Traceback (most recent call last):\n  File \"a.py\", line 2, in save\n"
		     "    if not table[key]:\nKeyError: 'name'\n",
		     ">KeyError: 'name'");
}

static void a_message_is_shown_once(void)
{
	check_choice("web: [emerg] no room for 512 workers\n"
		     "2031/02/03 10:11:12 [emerg] 7#7: no room for 512 workers\n",
		     ">web: [emerg] no room for 512 workers");
	CHECK(is_same_message("Jan 31 23:59:59 disk is gone", "Feb  1 00:00:01 disk is gone"));
	CHECK(!is_same_message("cannot open the journal", "cannot open the index"));
	CHECK(!is_same_message("failed", "the second attempt failed"));
}

static void any_output_gives_a_line(void)
{
	check_choice("=====\n-----\n", ">=====");
	check_choice("=====\n== Welcome ==\n", ">== Welcome ==");
	check_choice("=====\nвсё пропало\n", ">всё пропало");
	CHECK(!key_lines_choose(&(struct strings){ 0 }, NULL, &(struct strings){ 0 }));
}

RUN_TESTS(TEST(banners_and_dumps_give_way_to_the_message),
	  TEST(the_line_after_an_alarming_banner_says_why),
	  TEST(an_errno_is_found_behind_any_chatter), TEST(a_traceback_shows_its_exception),
	  TEST(a_message_is_shown_once), TEST(any_output_gives_a_line))
