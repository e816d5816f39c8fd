#include "judge/panic.h"

#include "base/path.h"
#include "base/quote.h"
#include "profile/test_code.h"

/* As text: without colours and NUL bytes, and with the end of a stream that was cut. */
static char *plain_text(const struct artifact *output)
{
	const struct text *parts[] = { &output->content, &output->end };
	AUTO(text_free) struct text whole = { 0 };
	struct text plain = { 0 };

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		text_append(&whole, text_string(parts[i]), parts[i]->length);
		text_add(&whole, "\n");
	}
	for (const char *at = whole.bytes; at < whole.bytes + whole.length; at++) {
		size_t length = strcspn(at, "\033\r");

		text_append(&plain, at, length);
		at += length;
		if (after_prefix(at, "\033["))
			at += 2 + strspn(at + 2, "0123456789;");
	}
	return text_take(&plain);
}

static void read_run(const struct target *target, const struct run_result *run,
		     struct panic_reader *out)
{
	/* Most output has no panic, which a search for a word shows faster than any pattern. */
	static const struct {
		const char *sign;
		void (*read)(struct panic_reader *, const char *);
	} readers[] = {
		{ "Error", read_pytest_panics },  { "Traceback (", read_python_panics },
		{ "goroutine ", read_go_panics }, { " panicked at ", read_rust_panics },
		{ "Error", read_node_panics },	  { "Exception in thread ", read_java_panics },
	};
	const struct artifact *streams[] = { &run->err, &run->out };

	out->directory = target->directory;
	out->any_failed = run->stats.exit_count || run->stats.wait_status;
	for (size_t stream = 0; stream < COUNT_OF(streams); stream++) {
		AUTO_FREE char *text = plain_text(streams[stream]);

		for (size_t i = 0; i < COUNT_OF(readers); i++)
			if (strstr(text, readers[i].sign))
				readers[i].read(out, text);
	}
}

static bool is_same(const struct panic *one, const struct panic *other)
{
	if (strcmp(one->name, other->name) != 0 ||
	    one->stack.frames.count != other->stack.frames.count)
		return false;
	for (size_t i = 0; i < one->stack.frames.count; i++) {
		const struct frame *a = &one->stack.frames.items[i];
		const struct frame *b = &other->stack.frames.items[i];

		if (a->line != b->line || strcmp(path_last(a->file), path_last(b->file)) != 0)
			return false;
	}
	return true;
}

static bool is_among(const struct panic *panic, const struct panic_reader *usual)
{
	VEC_EACH(other, &usual->found)
		if (is_same(panic, other))
			return true;
	return false;
}

/* A test that uses a result without checking it has only failed. */
static bool has_culprit(const struct judge_input *input, const struct panic *panic)
{
	const struct frame *own = backtrace_nearest(&panic->stack, ORIGIN_OWN);

	if (input->is_test_suite && !panic->is_hang)
		return own && frame_is_under_test(own) && reaches_code_under_test(&panic->stack);
	/* Unless it is asked for a backtrace, Rust prints only the innermost place. */
	return own || backtrace_nearest(&panic->stack, ORIGIN_LIBRARY) || panic->is_hang ||
	       (panic->stack.frames.count == 1 &&
		panic->stack.frames.items[0].language == LANGUAGE_RUST);
}

/* Whether only a longer report could tell whose panic it is. */
static bool lacks_frames(const struct judge_input *input, const struct panic *panic)
{
	return input->is_test_suite && panic->stack.frames.count <= 1 &&
	       !backtrace_nearest(&panic->stack, ORIGIN_OWN);
}

static void note_lack(struct strings *not_covered)
{
	const char *note = "a test failed with an error of the program, but its runner printed no "
			   "stack to show whose; give pytest --tb=short, or set RUST_BACKTRACE=1";

	if (strings_find(not_covered, note) < 0)
		strings_add(not_covered, note);
}

static void make_valid(char **string)
{
	AUTO_FREE char *printed = *string;
	struct text valid = { 0 };

	if (!printed)
		return;
	quote_utf8(&valid, printed, strnlen(printed, NOTE_SIZE));
	*string = text_take(&valid);
}

bool find_panic(const struct judge_input *input, struct panic *out, struct strings *not_covered)
{
	AUTO(reader_free) struct panic_reader seen = { 0 };
	AUTO(reader_free) struct panic_reader usual = { 0 };

	read_run(input->target, input->run, &seen);
	for (size_t i = 0; seen.found.count && i < input->golden->runs.count; i++)
		read_run(input->target, &input->golden->runs.items[i], &usual);
	VEC_EACH(panic, &seen.found) {
		if (is_among(panic, &usual))
			continue;
		if (has_culprit(input, panic)) {
			*out = *panic;
			*panic = (struct panic){ 0 };
			make_valid(&out->message);
			make_valid(&out->test);
			return true;
		}
		if (lacks_frames(input, panic))
			note_lack(not_covered);
	}
	return false;
}
