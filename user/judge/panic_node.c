/* Node's uncaught errors, and the failures that `node --test` reports as TAP or in its spec style.
 */
#include "base/pattern.h"
#include "judge/panic_reader.h"

/* "# " goes before what a test's process printed. */
#define ERROR_LINE "[# ]*+(((?:Type|Reference|Range)Error)(?: \\[\\w+\\])?: .*)\\n"
#define FRAMES "((?:[# ]*+at .*\\n)++)"

/* Only above an error that nothing caught does Node point at the source. */
static const char uncaught[] = "^()[# \\t]*\\^+\\n[#\\n]*+" ERROR_LINE FRAMES;
static const char spec_failure[] = "^ *\xe2\x9c\x96 (.+) \\([\\d.]+m?s\\)\\n" ERROR_LINE FRAMES;
static const char tap_failure[] = "^( *)not ok \\d+ - (.+)\\n\\1  ---\\n((?:\\1  .*\\n)++)";
static const char node_frame[] = "^[# ]*+(?:at )?(?:async )?(?:(.+?) \\()?(?:file://)?"
				 "([^()\\n]+):(\\d+):\\d+\\)?(?: \\{)?$";

/*
 * Programs throw TypeError on purpose too, and fetch reports a failed connection with one. These
 * are the messages of V8 and of Node's checks of arguments.
 */
static const char program_error[] =
	"^ReferenceError|: Cannot (read|set|destructure|convert|use 'in')|"
	" is not (a function|a constructor|(async )?iterable)|: Assignment to constant|"
	": Reduce of empty array|\" (argument|property) must be (of type|an instance of|one of "
	"type)|"
	": The first argument must be of type|: Maximum call stack size|"
	": Invalid (typed )?array length|\" is out of range|outside (buffer bounds|the bounds)";

static void add_if_panic(struct panic_reader *reader, const char *name, const char *message,
			 const char *test, const char *frames)
{
	AUTO(matches_free) struct matches frame = matches_of(node_frame, frames);
	struct backtrace stack = { 0 };

	if (!string_matches(message, program_error))
		return;
	while (matches_next(&frame))
		reader_add_frame(reader, &stack,
				 (struct printed_frame){ LANGUAGE_JAVASCRIPT, frame.groups[1],
							 frame.groups[2], frame.groups[3] });
	reader_add_panic(reader, name, message, *test ? test : NULL, &stack);
}

static void read_errors(struct panic_reader *reader, const char *pattern, const char *text)
{
	AUTO(matches_free) struct matches found = matches_of(pattern, text);

	while (matches_next(&found))
		add_if_panic(reader, found.groups[3], found.groups[2], found.groups[1],
			     found.groups[4]);
}

static void read_tap_failure(struct panic_reader *reader, const char *test, const char *fields)
{
	AUTO_FREE char *name = first_capture("^ *name: '((?:Type|Reference|Range)Error)'$", fields);
	AUTO_FREE char *error =
		first_capture("^ *error: (?|['\"`](.*)['\"`]|\\|-\\n *(.*))$", fields);
	AUTO_FREE char *frames = first_capture("^ *stack: \\|-\\n((?s).*)", fields);

	if (!name || !error || !frames)
		return;
	AUTO_FREE char *message = xformat("%s: %s", name, error);

	add_if_panic(reader, name, message, test, frames);
}

void read_node_panics(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches tap = matches_of(tap_failure, text);

	while (matches_next(&tap))
		read_tap_failure(reader, tap.groups[2], tap.groups[3]);
	read_errors(reader, spec_failure, text);
	read_errors(reader, uncaught, text);
}
