/* Rust's panics. Before Rust 1.73 the message came before the place, in quotes. */
#include "base/pattern.h"
#include "judge/panic_reader.h"

static const char report[] = "thread '(.+?)'(?: \\(\\d+\\))? panicked at (?:'(.*)', )?"
			     "(.+?):(\\d+):\\d+(?::\\n(.*))?\\n"
			     "(?:stack backtrace:\\n((?: +(?:\\d+:|at) .*\\n)++))?";
static const char rust_frame[] = "^ +\\d+: +(?:0x\\w+ - )?(.+?)(?:::h[0-9a-f]{16})?\\n"
				 " +at (.+?):(\\d+)(?::\\d+)?$";

static const struct {
	const char *pattern, *name;
} errors[] = {
	{ "^called `Option::unwrap\\(\\)` on a `None` value", "unwrap() of None" },
	{ "^(index out of bounds|range (start|end) index|slice index starts at|"
	  "(start |end )?byte index \\d|(removal|insertion|swap_remove) index|mid > len|"
	  "no entry found for key)",
	  "an index out of range" },
	{ "^attempt to (divide|calculate the remainder) .*zero", "a division by zero" },
	{ "^(attempt to .* with|capacity) overflow", "an overflow" },
	{ "^(RefCell )?already (mutably )?borrowed", "a second borrow" },
	{ "^internal error: entered unreachable code", "unreachable code" },
};

static const char *name_of(const char *message)
{
	for (size_t i = 0; i < COUNT_OF(errors); i++)
		if (string_matches(message, errors[i].pattern))
			return errors[i].name;
	return NULL;
}

static void read_frames(const struct panic_reader *reader, const char *text, struct backtrace *out)
{
	AUTO(matches_free) struct matches frame = matches_of(rust_frame, text);

	while (matches_next(&frame)) {
		if (string_matches(frame.groups[1], "^core::panicking::"))
			backtrace_free(out);
		else
			reader_add_frame(reader, out,
					 (struct printed_frame){ LANGUAGE_RUST, frame.groups[1],
								 frame.groups[2],
								 frame.groups[3] });
	}
}

static bool has_line(const struct backtrace *stack, const char *line)
{
	VEC_EACH(frame, &stack->frames)
		if (frame->line == strtoull(line, NULL, 10))
			return true;
	return false;
}

/* The test harness names each test's thread after it, and repeats that name above its output. */
static char *test_of(const struct matches *found)
{
	AUTO_FREE char *heading = xformat("---- %s stdout ----\n", found->groups[1]);

	return strstr(found->text, heading) ? xstrdup(found->groups[1]) : NULL;
}

void read_rust_panics(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(report, text);

	while (matches_next(&found)) {
		char **group = found.groups;
		const char *message = or_empty(group[2] ? group[2] : group[5]);
		const char *name = name_of(message);
		AUTO_FREE char *test = name ? test_of(&found) : NULL;
		struct backtrace stack = { 0 };

		if (!name)
			continue;
		read_frames(reader, or_empty(group[6]), &stack);
		/* Without debug information, a backtrace has lines only in the standard library. */
		if (!has_line(&stack, group[4])) {
			backtrace_free(&stack);
			reader_add_frame(
				reader, &stack,
				(struct printed_frame){ LANGUAGE_RUST, NULL, group[3], group[4] });
		}
		reader_add_panic(reader, name, message, test, &stack);
	}
}
