/* Go's panics and fatal errors, and the panics of handlers that net/http logs. */
#include "base/pattern.h"
#include "judge/panic_reader.h"

/* Of panics that were raised one during the other, the last counts. */
static const char report[] =
	"(?:^ *--- FAIL: (\\S+) .*\\n(?: ++(?!--- ).*\\n)*+)?"
	"(?:^panic: (?:.*\\n\\tpanic: )*|^fatal error: |http2?: panic serving \\S+ )"
	"(.*?)(?: \\[recovered.*\\])?\\n"
	"(?:(?!goroutine \\d|panic: |fatal error: ).*\\n){0,200}+"
	"((?:goroutine \\d.*\\n(?:.*\\n\\t.*\\n|\\.\\.\\..*\\n)*+\\n?)++)";
static const char goroutine[] = "^goroutine \\d.*\\n((?:.*\\n\\t.*\\n|\\.\\.\\..*\\n)*+)";
static const char go_frame[] = "^(?!created by )(\\S+)\\(.*\\)\\n\\t(.+):(\\d+)(?: .*)?$";

static const struct {
	const char *pattern, *name;
	bool is_hang;
} errors[] = {
	{ "^runtime error: .*nil pointer|called using nil .* pointer$", "a nil dereference",
	  false },
	{ "^runtime error: (index|slice bounds) out of range", "an index out of range", false },
	{ "^runtime error: integer divide by zero", "a division by zero", false },
	{ "^assignment to entry in nil map", "a write to a nil map", false },
	{ "^interface conversion: ", "a failed type assertion", false },
	{ "^(close of (nil|closed)|send on closed) channel", "a misused channel", false },
	{ "^sync: ", "a misused lock or wait group", false },
	{ "^stack overflow", "a stack overflow", false },
	{ "^runtime error: (?!.*out of memory)|^concurrent map ", "a runtime error", false },
	{ "^all goroutines are asleep", "a deadlock", true },
	{ "^test timed out after ", "a timeout", true },
};

/* The testing package recovers from a panic and raises it again, which adds frames above it. */
static void read_frames(const struct panic_reader *reader, const char *text, struct backtrace *out)
{
	AUTO(matches_free) struct matches frame = matches_of(go_frame, text);

	while (matches_next(&frame)) {
		if (strcmp(frame.groups[1], "panic") == 0)
			backtrace_free(out);
		else
			reader_add_frame(reader, out,
					 (struct printed_frame){ LANGUAGE_GO, frame.groups[1],
								 frame.groups[2],
								 frame.groups[3] });
	}
}

/* The goroutine that panicked comes first. The one that notices a hang is not the one that hangs.
 */
static void read_stack(const struct panic_reader *reader, const char *text, bool is_hang,
		       struct backtrace *out)
{
	AUTO(matches_free) struct matches found = matches_of(goroutine, text);

	while (matches_next(&found)) {
		backtrace_free(out);
		read_frames(reader, found.groups[1], out);
		if (!is_hang || (backtrace_nearest(out, ORIGIN_OWN) &&
				 !strstr(found.groups[1], "testing.(*M)")))
			return;
	}
}

void read_go_panics(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(report, text);

	while (matches_next(&found)) {
		for (size_t i = 0; i < COUNT_OF(errors); i++) {
			struct backtrace stack = { 0 };

			if (!string_matches(found.groups[2], errors[i].pattern))
				continue;
			read_stack(reader, found.groups[3], errors[i].is_hang, &stack);
			reader_add_panic(reader, errors[i].name, found.groups[2], found.groups[1],
					 &stack)
				->is_hang = errors[i].is_hang;
			break;
		}
	}
}
