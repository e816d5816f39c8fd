/* Python's tracebacks, as the interpreter prints them and as pytest does. */
#include "base/pattern.h"
#include "judge/panic_reader.h"

#define PROGRAM_ERROR                                                                              \
	"(?:(?:Attribute|Type|Index|Key|Name|UnboundLocal|ZeroDivision|Recursion)Error)"
#define CHAIN "(?:During handling of the above exception|The above exception was the direct cause)"

/* The group repeats the margin: pytest's indentation, or the bars of an exception group. */
static const char traceback[] = "^(?:([ |]*+)|.*)Traceback \\(most recent call last\\):\\n"
				"((?:(?(1)\\1)  .*\\n)++)"
				"(?(1)\\1)(([\\w.]+).*)\\n"
				"([ |\\n]*" CHAIN ")?";
static const char traceback_frame[] = "^[ |]*File \"(.+)\", line (\\d+)(?:, in (.+))?\\n"
				      "((?![ |]*File \").*)";
/* Printed above a traceback whose first frame would suggest that the program caught the error. */
static const char left_unhandled[] =
	"(?m)^[^\\n]*(?:(?:Task|Future) exception was never retrieved|Exception ignored "
	"(?:in|while)|Exception in (?:thread|callback)|Unhandled exception in client_connected_cb)";

static const char pytest_section[] = "^_+ (?!_ )(?:ERROR at \\w+ of )?(.+) _+\\n"
				     "((?:(?!_+ (?!_ ).+ _+$|=+ .+ =+$|-+ Captured ).*\\n)*+)";
static const char pytest_line[] = "^(?:(" CHAIN ")"
				  "|E +((?:[\\w.]+)(?::.*)?)$"
				  "|([^\\s>][^:\\n]*):(\\d+): ?(?:in (\\S+)|[\\w.]*)$"
				  "|[> ] {3,}(?:async )?def (\\w+)"
				  "|(?:>| {4}(?=.*\\n(?: *[~^]+\\n)?E ))(.*))";
/* --tb=line and --tb=no. */
static const char pytest_one_line[] = "^(/[^:\\n]+):(\\d+): ((" PROGRAM_ERROR ")(?::.*)?)$";
static const char pytest_summary[] = "^(?:FAILED|ERROR) \\S+?::(.+?) - ((" PROGRAM_ERROR ")\\b.*)";

/* The exception that ended a chain. */
struct raised {
	char *message;
	char *source; /* the line that raised it */
	bool follows_another;
	struct backtrace stack;
};

static void raised_free(struct raised *raised)
{
	free(raised->message);
	free(raised->source);
	backtrace_free(&raised->stack);
	*raised = (struct raised){ 0 };
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
}

/* A library that checks its arguments raises TypeError too, but that is its caller's error. */
static bool is_deliberate(const struct raised *raised, const char *name)
{
	AUTO_FREE char *statement = xformat("\\braise +%s\\b", name);

	return string_matches(or_empty(raised->source), statement) &&
	       (raised->follows_another || raised->stack.frames.items[0].origin == ORIGIN_OWN);
}

static void add_if_panic(struct panic_reader *reader, struct raised *raised, const char *test)
{
	AUTO_FREE char *name =
		first_capture("\\A(" PROGRAM_ERROR ")(?::|$)", or_empty(raised->message));

	if (name && raised->stack.frames.count && !is_deliberate(raised, name))
		reader_add_panic(reader, name, raised->message, test, &raised->stack);
}

static void read_frames(const struct panic_reader *reader, const char *text, struct raised *out)
{
	AUTO(matches_free) struct matches frame = matches_of(traceback_frame, text);

	while (matches_next(&frame)) {
		reader_add_frame(reader, &out->stack,
				 (struct printed_frame){ LANGUAGE_PYTHON, frame.groups[3],
							 frame.groups[1], frame.groups[2] });
		replace(&out->source, TAKE(frame.groups[4]));
	}
	reverse_frames(&out->stack);
}

/*
 * A traceback begins at the frame that caught the error. The error is unhandled if that frame is
 * the top of a process that failed, or a framework's to which the user's code let it pass.
 */
static bool was_handled(const struct panic_reader *reader, const struct backtrace *stack)
{
	const struct frame *catcher = &stack->frames.items[stack->frames.count - 1];

	if (string_matches(or_empty(catcher->function), "^(<module>|_run_module_as_main)$"))
		return !reader->any_failed;
	return catcher->origin == ORIGIN_OWN || !backtrace_nearest(stack, ORIGIN_OWN);
}

static char *lines_before(const char *text, const char *place, size_t count)
{
	const char *start = place;

	while (start > text && (start[-1] != '\n' || count--))
		start--;
	return xstrndup(start, place - start);
}

static void read_tracebacks(struct panic_reader *reader, const char *text, const char *test)
{
	AUTO(matches_free) struct matches found = matches_of(traceback, text);
	bool in_chain = false, is_announced = false;

	for (const char *previous = text; matches_next(&found); previous = found.end) {
		AUTO(raised_free) struct raised raised = { .follows_another = in_chain };
		AUTO_FREE char *above = lines_before(previous, found.start, 3);

		if (!in_chain)
			is_announced = string_matches(above, left_unhandled);
		in_chain = found.groups[5];
		if (in_chain)
			continue;
		raised.message = TAKE(found.groups[3]);
		read_frames(reader, found.groups[2], &raised);
		/* A task group hands its tasks' errors to whoever awaits it, in a margin of bars.
		 */
		bool is_in_group = strchr(or_empty(found.groups[1]), '|') && reader->any_failed;

		if (raised.stack.frames.count &&
		    (is_announced || is_in_group || !was_handled(reader, &raised.stack)))
			add_if_panic(reader, &raised, test);
	}
}

void read_python_panics(struct panic_reader *reader, const char *text)
{
	read_tracebacks(reader, text, NULL);
}

/* In the long style a frame's function is the first that its listing defines. */
static void read_section(struct panic_reader *reader, const char *text, const char *test)
{
	AUTO(matches_free) struct matches line = matches_of(pytest_line, text);
	AUTO(raised_free) struct raised raised = { 0 };
	AUTO_FREE char *function = NULL;

	while (matches_next(&line)) {
		char **group = line.groups;

		if (group[1]) {
			raised_free(&raised);
			raised.follows_another = true;
		} else if (group[2] && !raised.message) {
			raised.message = TAKE(group[2]);
		} else if (group[3]) {
			reader_add_frame(reader, &raised.stack,
					 (struct printed_frame){ LANGUAGE_PYTHON,
								 group[5] ? group[5] : function,
								 group[3], group[4] });
			free(TAKE(function));
		} else if (group[6] && !function) {
			function = TAKE(group[6]);
		} else if (group[7]) {
			replace(&raised.source, TAKE(group[7]));
		}
	}
	reverse_frames(&raised.stack);
	add_if_panic(reader, &raised, test);
}

static void read_without_tracebacks(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches place = matches_of(pytest_one_line, text);
	AUTO(matches_free) struct matches summary = matches_of(pytest_summary, text);

	while (matches_next(&summary)) {
		struct backtrace stack = { 0 };
		bool has_place = matches_next(&place);

		if (has_place)
			reader_add_frame(reader, &stack,
					 (struct printed_frame){ LANGUAGE_PYTHON, NULL,
								 place.groups[1],
								 place.groups[2] });
		reader_add_panic(reader, summary.groups[3],
				 has_place ? place.groups[3] : summary.groups[2], summary.groups[1],
				 &stack);
	}
}

void read_pytest_panics(struct panic_reader *reader, const char *text)
{
	AUTO(matches_free) struct matches section = matches_of(pytest_section, text);
	bool has_sections = false;

	while (matches_next(&section)) {
		has_sections = true;
		read_section(reader, section.groups[2], section.groups[1]);
		read_tracebacks(reader, section.groups[2], section.groups[1]);
	}
	if (!has_sections)
		read_without_tracebacks(reader, text);
}
