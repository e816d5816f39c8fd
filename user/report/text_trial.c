#include "report/text_trial.h"

#include "base/quote.h"
#include "model/place.h"
#include "model/stack_rows.h"
#include "report/describe.h"
#include "report/new_output.h"
#include "report/text_rows.h"

#include <sys/param.h>

#define BLAMED_FRAMES 8
#define PLACE_FRAMES 2 /* of an operation that is not blamed */
#define SHOWN_LINES 6

static void add_remainder(struct text *out, size_t count, size_t shown)
{
	if (count > shown)
		text_format(out, "   %*s... and %zu more\n", LABEL_WIDTH, "", count - shown);
}

static void add_details(struct text *out, const struct details *details)
{
	VEC_EACH(row, &details->rows) {
		AUTO(text_free) struct text value = { 0 };

		VEC_EACH(span, &row->spans)
			text_add(&value, span->text);
		if (row->label)
			text_row(out, row->label, text_string(&value));
	}
}

static void add_new_output(struct text *out, const struct trial_result *result,
			   const struct trial_facts *facts)
{
	AUTO(new_output_free) struct new_output output = new_output_of(result, facts);

	VEC_EACH(line, &output.lines)
		text_row(out, line == output.lines.items ? "it said" : "", *line);
	text_row(out, "then", output.aftermath);
}

static void add_place(struct text *out, const struct backtrace *stack)
{
	const struct frame *own = backtrace_place(stack);
	AUTO_FREE char *frame = own ? frame_text(own) : NULL;
	AUTO_FREE char *line = own ? xformat("  at %s", frame) : NULL;

	text_row(out, "", line);
}

static void add_faults(struct text *out, const struct trial_result *result,
		       const struct trial_facts *facts)
{
	AUTO_FREE char *realism =
		facts->lie ? xformat("a lie: %s", facts->lie)
			   : xstrdup(facts->has_realism ? realism_name(facts->realism) : "");

	if (result->faults.count == 1) {
		AUTO_FREE char *fault = describe_fault(description_of(result), result, 0);
		AUTO_FREE char *value =
			*realism ? xformat("%s (%s)", fault, realism) : xstrdup(fault);

		text_row(out, "fault", value);
		return;
	}
	for (size_t i = 0; i < result->faults.count; i++) {
		AUTO_FREE char *label = xformat("fault %zu", i + 1);
		AUTO_FREE char *value = fault_with_hits(result, i);

		text_row(out, label, value);
		if (i < result->hits.count)
			add_place(out, &result->hits.items[i].stack);
	}
	text_row(out, "realism", realism);
}

/* The blamed operation shows its stack; the others show where they were made. Borrows the frames.
 */
static struct backtrace frames_of_entry(const struct timeline_entry *entry)
{
	const struct frame *place = backtrace_place(&entry->stack);
	struct backtrace part = entry->stack;
	size_t end = part.frames.count, first = backtrace_libc_depth(&part);
	size_t nearest = place ? (size_t)(place - part.frames.items) : 0;

	if (!place || place->language)
		first = nearest;
	if (!entry->blamed)
		end = MIN(end, MAX(first + PLACE_FRAMES, nearest + 1));
	if (first)
		part.frames.items += first;
	part.frames.count = end - first;
	return part;
}

static void add_timeline_entry(struct text *out, const struct timeline_entry *entry, size_t index)
{
	struct backtrace frames = frames_of_entry(entry);
	AUTO(stack_rows_free)
	struct stack_rows rows =
		stack_rows_of(&frames, entry->blamed ? BLAMED_FRAMES : PLACE_FRAMES);
	AUTO(text_free) struct text line = { 0 };

	text_format(&line, "%zu. %s", index + 1, entry->text);
	if (fate_text(entry->fate))
		text_format(&line, " [%s]", fate_text(entry->fate));
	if (entry->blamed)
		text_add(&line, " <- to blame");
	text_row(out, index ? "" : "timeline", line.bytes);
	VEC_EACH(row, &rows.list) {
		AUTO_FREE char *text = stack_row_text(row);
		AUTO_FREE char *indented =
			xformat("     %s %s", row == rows.list.items ? "at" : "  ", text);

		text_row(out, "", indented);
	}

	AUTO_FREE char *hint = entry->blamed ? stack_names_hint(&frames) : NULL;

	if (hint)
		text_format(out, "   %*s        %s\n", LABEL_WIDTH, "", hint);
}

static void add_data(struct text *out, const struct data_report *data)
{
	AUTO_FREE char *systems = file_systems_text(data);

	for (size_t i = 0; i < data->timeline.count; i++)
		add_timeline_entry(out, &data->timeline.items[i], i);
	text_row(out, "happens on", systems);
	text_row(out, "cure", data->cure);
}

static void add_trial(struct text *out, const struct trial_result *result)
{
	const struct trial_description_ops *ops = description_of(result);
	AUTO(details_free) struct details details = describe_details(ops, result);
	struct trial_facts facts = describe_facts(ops, result);
	AUTO_FREE char *place = place_text(result);

	text_row(out, "at", place);
	text_row(out, "test", result->test);
	text_row(out, "evidence", result->evidence);
	add_data(out, &result->data);
	add_details(out, &details);
	add_new_output(out, result, &facts);
	if (lists_faults(result, &details))
		add_faults(out, result, &facts);
	if (!result->data.timeline.count || result->fault_kind == FAULT_CALL ||
	    result->fault_kind == FAULT_CONDITION || result->fault_kind == FAULT_ALLOC)
		text_stack(out, "call stack", &result->stack);
	text_stack(out, "crash at", &result->crash_stack);
	text_stack(out, "stuck at", &result->hang_stack);
}

static void add_variants(struct text *out, const struct summary_finding *finding)
{
	for (size_t i = 0; i < finding->variants.count && i < SHOWN_LINES; i++) {
		const struct variant *variant = &finding->variants.items[i];
		AUTO_FREE char *value =
			xformat("%s (trial %" PRIu64 ")", variant->text, variant->id);

		text_row(out, i ? "" : "also with", value);
	}
	if (finding->lists_variants)
		add_remainder(out, finding->trials - 1, SHOWN_LINES);
}

char *text_report_details(const struct summary_finding *finding)
{
	AUTO_FREE char *trials = finding_trials_text(finding);
	struct text out = { 0 };

	add_trial(&out, &finding->best);
	text_row(&out, "seen in", trials);
	add_variants(&out, finding);
	text_row(&out, "shell", finding->best.call.shell);
	text_row(&out, "strace", finding->best.call.strace);
	text_row(&out, "replay", finding->replay);
	return text_take(&out);
}

static void add_output(struct text *out, const char *label, const char *text)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, or_empty(text), "\n");
	VEC_EACH(line, &lines)
		text_row(out, line == lines.items ? label : "", *line);
}

void text_report_replay(FILE *out, const char *target_name, const struct trial_result *result,
			enum verdict stored_verdict)
{
	AUTO_FREE char *sentence = describe_sentence(description_of(result), target_name, result);
	AUTO_FREE char *printable = quote_string(sentence);
	AUTO(text_free) struct text details = { 0 };

	add_trial(&details, result);
	VEC_EACH(note, &result->not_covered)
		text_row(&details, "not judged", *note);
	add_output(&details, "stdout", result->out);
	add_output(&details, "stderr", result->err);
	if (result->verdict != stored_verdict)
		text_row(&details, "differs", "the campaign gave this trial another verdict");
	fprintf(out, "%s: %s\n%s", verdict_name(result->verdict), printable, text_string(&details));
}
