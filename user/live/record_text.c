#include "live/record_text.h"

#include "base/quote.h"
#include "model/backtrace.h"

#include <inttypes.h>

#define MAX_FRAMES 10
#define MAX_RATES 6
#define INDENT 19

#define PLAIN "\033[0m"
#define RED "\033[1;31m"
#define GREEN "\033[1;32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define FAINT "\033[2m"

static double real_of(struct json_object *record, const char *key)
{
	return json_object_get_double(json_child(record, key));
}

static void add_process(struct json_object *record, struct text *line)
{
	text_format(line, "%s %" PRIu64, json_text(record, "comm"), json_number(record, "tid"));
	if (json_child(record, "ns_tid"))
		text_format(line, " (%" PRIu64 " inside)", json_number(record, "ns_tid"));
	text_add(line, ": ");
}

static void add_call(struct json_object *record, struct text *line)
{
	static const struct {
		const char *key, *words;
	} effects[] = { { "errno", " = " },
			{ "retval", " = " },
			{ "signal", " with " },
			{ "short", " cut to a length of " },
			{ "delay", " delayed, in seconds, by " } };
	const char *operand = json_text(record, json_child(record, "address") ? "address" : "path");

	add_process(record, line);
	text_format(line, "%s(%s", json_text(record, "syscall"), operand);
	if (!operand[0] && json_child(record, "fd"))
		text_format(line, "%s %" PRIu64, json_text(record, "fd"),
			    json_number(record, "descriptor"));
	text_add(line, ")");
	for (size_t i = 0; i < COUNT_OF(effects); i++)
		if (json_child(record, effects[i].key))
			text_format(line, "%s%s", effects[i].words,
				    json_object_get_string(json_child(record, effects[i].key)));
}

static void add_fault(struct json_object *record, struct text *line)
{
	text_format(line, "#%" PRIu64 " ", json_number(record, "id"));
	add_call(record, line);
	if (json_child(record, "stack_as"))
		text_format(line, ", from the same stack as #%" PRIu64,
			    json_number(record, "stack_as"));
}

static void add_aftermath(struct json_object *record, struct text *line)
{
	text_format(line, "#%" PRIu64 " %s", json_number(record, "fault"),
		    json_text(record, "summary"));
}

static void add_exit(struct json_object *record, struct text *line)
{
	if (!json_number(record, "status"))
		return;
	add_process(record, line);
	if (json_child(record, "signal"))
		text_format(line, "killed by %s", json_text(record, "signal"));
	else
		text_format(line, "exit status %" PRIu64, json_number(record, "status"));
}

static void add_counts(struct json_object *rates, bool per_second, struct text *line)
{
	for (size_t i = 0; i < json_count(rates); i++) {
		struct json_object *rate = json_at(rates, i);
		uint64_t errors = json_number(rate, "errors"), faults = json_number(rate, "faults");

		if (i >= MAX_RATES && !errors && !faults)
			continue;
		text_format(line, "%s%s %.0f%s", i ? ", " : "", json_text(rate, "syscall"),
			    real_of(rate, per_second ? "per_second" : "calls"),
			    per_second ? "/s" : "");
		if (errors)
			text_format(line, " (%" PRIu64 " error%s)", errors, plural(errors));
		if (faults)
			text_format(line, " (%" PRIu64 " fault%s)", faults, plural(faults));
	}
}

static void add_rates(struct json_object *record, struct text *line)
{
	add_counts(json_child(record, "calls"), true, line);
}

static void add_hidden(struct json_object *record, struct text *line)
{
	uint64_t faults = json_number(record, "faults");

	text_format(line, "%" PRIu64 " more fault%s; --json shows each", faults, plural(faults));
}

static void add_end(struct json_object *record, struct text *line)
{
	text_format(line, "the faults have ended (%s)", json_text(record, "ended"));
}

static void add_recovery(struct json_object *record, struct text *line)
{
	const char *state = json_text(record, "state");

	text_format(line, "%s: %s", strcmp(state, "not_recovered") == 0 ? "not recovered" : state,
		    json_text(record, "why"));
}

static void add_summary(struct json_object *record, struct text *line)
{
	uint64_t fired = json_number(record, "fired");
	uint64_t unseen = json_number(record, "lost") + json_number(record, "dropped");

	text_format(line, "%" PRIu64 " fault%s", fired, plural(fired));
	if (unseen)
		text_format(line, ", %" PRIu64 " event%s lost", unseen, plural(unseen));
	if (json_count(json_child(record, "calls")))
		text_add(line, "; calls: ");
	add_counts(json_child(record, "calls"), false, line);
}

static void add_stack(struct json_object *stack, bool colour, struct text *out)
{
	for (size_t i = 0; i < json_count(stack) && i < MAX_FRAMES; i++) {
		AUTO_FREE char *frame = json_frame_text(stack, i);

		text_format(out, "%*s%sat %s%s\n", INDENT + 3, "", colour ? FAINT : "", frame,
			    colour ? PLAIN : "");
	}
}

void record_to_text(struct json_object *record, bool colour, struct text *out)
{
	static const struct {
		const char *type, *label, *colour;
		void (*add)(struct json_object *record, struct text *line);
	} kinds[] = {
		{ "fault", "fault", RED, add_fault },
		{ "aftermath", "then", CYAN, add_aftermath },
		{ "error", "error", YELLOW, add_call },
		{ "exit", "exit", RED, add_exit },
		{ "rates", "rates", FAINT, add_rates },
		{ "hidden", "fault", RED, add_hidden },
		{ "faults_ended", "end", GREEN, add_end },
		{ "recovery", "recovery", CYAN, add_recovery },
		{ "summary", "total", PLAIN, add_summary },
	};
	AUTO(text_free) struct text line = { 0 };
	size_t at = 0;

	while (at < COUNT_OF(kinds) && strcmp(kinds[at].type, json_text(record, "type")) != 0)
		at++;
	if (at < COUNT_OF(kinds))
		kinds[at].add(record, &line);
	if (!line.length)
		return;
	AUTO_FREE char *printable = quote_printable(line.bytes, line.length);

	text_format(out, "%8.3f  %s%-8s%s %s\n", real_of(record, "time"),
		    colour ? kinds[at].colour : "", kinds[at].label, colour ? PLAIN : "",
		    printable);
	add_stack(json_child(record, "stack"), colour, out);
}

size_t rates_to_table(struct json_object *rates, size_t max, struct text *out)
{
	size_t lines = 1, busy = 0;

	text_format(out, "\033[7m%-24s%12s%10s%10s" PLAIN "\n", "call", "a second", "errors",
		    "faults");
	for (size_t i = 0; i < json_count(rates) && lines < max; i++) {
		struct json_object *rate = json_at(rates, i);
		uint64_t errors = json_number(rate, "errors"), faults = json_number(rate, "faults");

		/* The last lines are kept for calls that went wrong, however rare. */
		if (!errors && !faults && ++busy > MAX_RATES)
			continue;
		text_format(out, "%-24s%12.0f%10" PRIu64 "%10" PRIu64 "\n",
			    json_text(rate, "syscall"), real_of(rate, "per_second"), errors,
			    faults);
		lines++;
	}
	return lines;
}
