#include "report/plain.h"

#include "base/quote.h"
#include "model/frames.h"
#include "model/rule.h"
#include "report/summary.h"

#define LABEL_WIDTH 11
#define SHOWN_FRAMES 14
#define SHOWN_LEFT_OUT 5

static void field(FILE *out, const char *label, const char *value)
{
	AUTO_FREE char *printable = quote_string(value);

	if (*value)
		fprintf(out, "   %-*s%s\n", LABEL_WIDTH, label, printable);
}

static void print_stack(FILE *out, const char *label, struct json_object *stack)
{
	size_t depth = json_count(stack);

	/* What calls main is the same in every program. */
	for (size_t i = 0; i < depth; i++)
		if (after_prefix(json_text(json_at(stack, i), "function"), "__libc_start_"))
			depth = i;
	for (size_t i = 0; i < depth && i < SHOWN_FRAMES; i++) {
		AUTO_FREE char *frame = frame_text(json_at(stack, i));

		field(out, i ? "" : label, frame);
	}
	if (depth > SHOWN_FRAMES)
		fprintf(out, "   %*s... and %zu more\n", LABEL_WIDTH, "", depth - SHOWN_FRAMES);
}

static void print_record(FILE *out, struct json_object *record)
{
	AUTO_FREE char *rule = rule_brief(json_text(record, "rule"));
	AUTO_FREE char *fault = json_child(record, "lie")
					? xformat("%s (a lie: %s)", rule, json_text(record, "lie"))
					: xformat("%s (%s)", rule, json_text(record, "realism"));

	field(out, "evidence", json_text(record, "evidence"));
	field(out, "it said", json_text(record, "said"));
	field(out, "then", json_text(json_child(record, "aftermath"), "summary"));
	field(out, "fault", fault);
	print_stack(out, "call stack", json_child(record, "stack"));
	print_stack(out, "crash at", json_child(record, "crash_stack"));
	print_stack(out, "stuck at", json_child(record, "hang_stack"));
}

static void print_finding(FILE *out, struct json_object *finding, size_t place)
{
	AUTO_FREE char *sentence = quote_string(json_text(finding, "summary"));
	uint64_t trials = json_number(finding, "trials"), sites = json_number(finding, "sites");

	fprintf(out, "\n%zu. %s: %s\n", place, json_text(finding, "verdict"), sentence);
	print_record(out, finding);
	fprintf(out, "   %-*s%" PRIu64 " trial%s", LABEL_WIDTH, "seen in", trials, plural(trials));
	if (sites > 1)
		fprintf(out, " at %" PRIu64 " sites", sites);
	fprintf(out, "; %s\n",
		json_flag(finding, "confirmed") ? "confirmed by running it again"
						: "not confirmed yet");
	field(out, "strace", json_text(finding, "strace"));
	field(out, "replay", json_text(finding, "replay"));
}

static void print_sites(FILE *out, struct json_object *sites)
{
	static const char *const states[][2] = {
		{ "faulted", "faulted" },
		{ "not_reached", "not reached" },
		{ "no_fault", "with no fault to try" },
		{ "fails_anyway", "that fail anyway" },
		{ "loader", "of the loader" },
	};
	const char *separator = "sites: ";

	for (size_t i = 0; i < COUNT_OF(states); i++) {
		if (!json_number(sites, states[i][0]))
			continue;
		fprintf(out, "%s%" PRIu64 " %s", separator, json_number(sites, states[i][0]),
			states[i][1]);
		separator = ", ";
	}
	if (separator[0] == ',')
		fputc('\n', out);
}

static void print_left_out(FILE *out, struct json_object *list)
{
	size_t count = json_count(list);

	if (count)
		fprintf(out, "left out: %zu trial%s that the named engine cannot carry out%s\n",
			count, plural(count),
			count > SHOWN_LEFT_OUT ? " (--format json lists them all)" : "");
	for (size_t i = 0; i < count && i < SHOWN_LEFT_OUT; i++) {
		AUTO_FREE char *rule = rule_brief(json_text(json_at(list, i), "rule"));
		AUTO_FREE char *line = xformat("%s: %s", rule, json_text(json_at(list, i), "why"));
		AUTO_FREE char *printable = quote_string(line);

		fprintf(out, "   %s\n", printable);
	}
}

void plain_report(FILE *out, struct json_object *summary)
{
	struct json_object *findings = json_child(summary, "findings"),
			   *verdicts = json_child(summary, "verdicts");
	AUTO_FREE char *command = quote_string(json_text(summary, "command"));
	uint64_t trials = json_number(summary, "trials");
	size_t count = json_count(findings);
	const char *separator = ": ";

	fprintf(out, "campaign: %s%s\n", command,
		json_flag(summary, "complete") ? "" : " (partial: it has not finished)");
	print_sites(out, json_child(summary, "sites"));
	fprintf(out, "%" PRIu64 " trial%s", trials, plural(trials));
	json_object_object_foreach(verdicts, verdict, number) {
		fprintf(out, "%s%" PRIu64 " %s", separator, json_object_get_uint64(number),
			verdict);
		separator = ", ";
	}
	fputc('\n', out);
	print_left_out(out, json_child(summary, "left_out"));
	if (count)
		fprintf(out, "%zu finding%s%s\n", count, plural(count),
			count > 1 ? ", worst first:" : ":");
	else if (trials > json_number(verdicts, "not_triggered"))
		fputs("no findings\n", out);
	else
		fputs("no findings, but no fault fired either: nothing was tested\n", out);
	for (size_t i = 0; i < count; i++)
		print_finding(out, json_at(findings, i), i + 1);
}

static void print_output(FILE *out, const char *label, const char *text)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, text, "\n");
	VEC_EACH(line, &lines)
		field(out, line == lines.items ? label : "", *line);
}

void plain_replay(FILE *out, struct json_object *result)
{
	struct json_object *record = json_child(result, "record");
	AUTO_FREE char *sentence = summary_sentence(json_text(result, "name"), record);
	AUTO_FREE char *printable = quote_string(sentence);
	const char *before = json_text(json_child(result, "stored"), "verdict");

	fprintf(out, "%s: %s\n", json_text(record, "verdict"), printable);
	print_record(out, record);
	print_output(out, "stdout", json_text(result, "stdout"));
	print_output(out, "stderr", json_text(result, "stderr"));
	if (strcmp(before, json_text(record, "verdict")) != 0)
		field(out, "differs", "the campaign gave this trial another verdict");
}
