/* One finding, or one replayed trial, for a terminal. */
#include "base/quote.h"
#include "model/backtrace.h"
#include "model/rule.h"
#include "report/describe.h"
#include "report/stacks.h"
#include "report/text.h"

#include <inttypes.h>

#define LABEL_WIDTH 11
#define SHOWN_FRAMES 14
#define SHOWN_LINES 6

static void field(struct text *out, const char *label, const char *value)
{
	AUTO_FREE char *printable = quote_string(value);

	if (*value)
		text_format(out, "   %-*s%s\n", LABEL_WIDTH, label, printable);
}

static void add_rest(struct text *out, size_t count, size_t shown)
{
	if (count > shown)
		text_format(out, "   %*s... and %zu more\n", LABEL_WIDTH, "", count - shown);
}

static void add_stack(struct text *out, const char *label, struct json_object *stack)
{
	size_t depth = stack_depth_shown(stack);

	for (size_t i = 0; i < depth && i < SHOWN_FRAMES; i++) {
		AUTO_FREE char *frame = json_frame_text(stack, i);

		field(out, i ? "" : label, frame);
	}
	add_rest(out, depth, SHOWN_FRAMES);
}

static void add_fault(struct text *out, struct json_object *record)
{
	AUTO_FREE char *rule = rule_display_text(json_text(record, "rule"));
	const char *lie = json_text(record, "lie"), *realism = json_text(record, "realism");
	AUTO_FREE char *fault = *lie	   ? xformat("%s (a lie: %s)", rule, lie)
				: *realism ? xformat("%s (%s)", rule, realism)
					   : xstrdup(rule);

	field(out, "it said", json_text(record, "said"));
	field(out, "then", json_text(json_child(record, "aftermath"), "summary"));
	field(out, "fault", fault);
}

static void add_mutant(struct text *out, struct json_object *record)
{
	struct json_object *lines = json_child(record, "new_output");
	AUTO_FREE char *mutant =
		xformat("%s (%s)", json_text(record, "mutant"), json_text(record, "generator"));
	AUTO_FREE char *place = sentence_place(record);

	field(out, "mutant", mutant);
	field(out, "in", place);
	field(out, "was", json_text(record, "original"));
	field(out, "read back", json_text(record, "read_back"));
	field(out, "failed in", json_text(record, "stage"));
	field(out, "cause", json_text(record, "failed_call"));
	for (size_t i = 0; i < json_count(lines) && i < SHOWN_LINES; i++)
		field(out, i ? "" : "it said", json_string_at(lines, i));
	add_rest(out, json_count(lines), SHOWN_LINES);
}

static void add_record(struct text *out, struct json_object *record)
{
	field(out, "evidence", json_text(record, "evidence"));
	if (trial_is_misconf(record))
		add_mutant(out, record);
	else
		add_fault(out, record);
	add_stack(out, "call stack", json_child(record, "stack"));
	add_stack(out, "crash at", json_child(record, "crash_stack"));
	add_stack(out, "stuck at", json_child(record, "hang_stack"));
}

static void add_other_mutants(struct text *out, struct json_object *finding)
{
	struct json_object *others = json_child(finding, "other_mutants");

	for (size_t i = 0; i < json_count(others) && i < SHOWN_LINES; i++) {
		AUTO_FREE char *other =
			xformat("%s (trial %" PRIu64 ")", json_text(json_at(others, i), "text"),
				json_number(json_at(others, i), "id"));

		field(out, i ? "" : "also with", other);
	}
	if (others)
		add_rest(out, json_number(finding, "trials") - 1, SHOWN_LINES);
}

char *text_report_details(struct json_object *finding)
{
	AUTO_FREE char *seen = sentence_sightings(finding);
	struct text out = { 0 };

	add_record(&out, finding);
	field(&out, "seen in", seen);
	add_other_mutants(&out, finding);
	field(&out, "strace", json_text(finding, "strace"));
	field(&out, "replay", json_text(finding, "replay"));
	return text_take(&out);
}

static void add_output(struct text *out, const char *label, const char *text)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, text, "\n");
	VEC_EACH(line, &lines)
		field(out, line == lines.items ? label : "", *line);
}

void text_report_replay(FILE *out, struct json_object *result)
{
	struct json_object *record = json_child(result, "record");
	AUTO_FREE char *sentence = sentence_of_trial(json_text(result, "name"), record);
	AUTO_FREE char *printable = quote_string(sentence);
	const char *before = json_text(json_child(result, "stored"), "verdict");
	AUTO(text_free) struct text details = { 0 };

	add_record(&details, record);
	add_output(&details, "stdout", json_text(result, "stdout"));
	add_output(&details, "stderr", json_text(result, "stderr"));
	if (strcmp(before, json_text(record, "verdict")) != 0)
		field(&details, "differs", "the campaign gave this trial another verdict");
	fprintf(out, "%s: %s\n%s", json_text(record, "verdict"), printable, text_string(&details));
}
