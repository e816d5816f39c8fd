#include "report/experiment_formats.h"
#include "report/experiment_words.h"
#include "report/markdown_text.h"

/* GitHub takes 65,536 characters in a comment. No part that starts below this size passes that. */
#define FULL_SIZE 50000
#define LEFT_OUT "The rest is left out; the page and `--format json` have it.\n\n"

static bool has_room(const struct text *out)
{
	return out->length < FULL_SIZE;
}

static void add_cell(struct text *out, const char *text)
{
	text_add(out, " ");
	markdown_cell(out, text);
	text_add(out, " |");
}

static void add_phase_row(struct text *out, const struct experiment_result *result,
			  const struct phase_report *phase)
{
	AUTO(text_free) struct text faults = { 0 };
	AUTO(text_free) struct text probes = { 0 };

	VEC_EACH(fault, &phase->result->faults)
		text_format(&faults, "%s%s: %s", faults.length ? "; " : "", fault->target,
			    fault->text);
	for (size_t i = 0; i < phase->result->probes.count; i++) {
		const struct probe_tally *tally = &phase->result->probes.items[i];

		if (tally->failed)
			text_format(&probes, "%s%s %" PRIu64 " of %" PRIu64 "%s",
				    probes.length ? "; " : "", result->probes.items[i].name,
				    tally->failed, tally->ok + tally->failed,
				    tally->passed ? " (allowed)" : "");
	}
	text_format(out, "| %zu |", phase->number);
	add_cell(out, phase->result->name);
	text_format(out, phase_went_wrong(phase) ? " **%s** |" : " %s |", phase_state_text(phase));
	add_cell(out, text_string(&faults));
	if (phase->has_results)
		text_format(out, " %" PRIu64, phase_fired(phase->result));
	text_add(out, " |");
	add_cell(out, text_string(&probes));
	text_add(out, "\n");
}

static void add_failure(struct text *out, const struct phase_report *phase)
{
	text_format(out, "### Phase %zu %s: ", phase->number, phase_state_text(phase));
	markdown_prose(out, phase->result->name);
	text_add(out, "\n\n");
	VEC_EACH(reason, &phase->result->reasons)
		if (has_room(out))
			markdown_item(out, "Why", *reason);
	VEC_EACH(suspect, &phase->suspects) {
		AUTO_FREE char *place = frame_text(fault_group_place(suspect->group));
		AUTO_FREE char *text = suspect_text(suspect, phase);

		text_add(out, "- **Code:** ");
		markdown_code(out, place);
		text_add(out, " ");
		markdown_prose(out, text);
		text_add(out, "\n");
	}
	text_add(out, "\n");
	if (phase->suspects.count && has_room(out))
		markdown_stack(out, "The stack that met the fault",
			       &phase->suspects.items[0].group->stack);
}

static void add_not_seen(struct text *out, const struct experiment_report *report)
{
	const char *heading = "### What was not seen\n\n";

	VEC_EACH(phase, &report->phases) {
		AUTO_FREE char *label = xformat("Phase %zu", phase->number);

		for (size_t i = 0; i < phase->not_seen.count && has_room(out); i++) {
			text_add(out, heading);
			heading = "";
			markdown_item(out, label, phase->not_seen.items[i]);
		}
	}
	text_add(out, *heading ? "" : "\n");
}

void experiment_markdown(const struct experiment_report *report, FILE *out)
{
	const struct experiment_result *result = report->result;
	AUTO(text_free) struct text text = { 0 };
	AUTO_FREE char *origin = experiment_origin_text(result);

	text_add(&text, "## sysfault experiment ");
	markdown_code(&text, result->name);
	text_format(&text, ": %s\n\n", report->verdict);
	markdown_item(&text, "Aborted", result->abort_reason);
	for (size_t i = 0; i < result->warnings.count && has_room(&text); i++)
		markdown_item(&text, "Warning", result->warnings.items[i]);
	markdown_item(&text, "Run", origin);
	markdown_code_item(&text, "Repeat it", result->command);
	text_add(&text, "\n");
	VEC_EACH(phase, &report->phases)
		if (phase_went_wrong(phase) && has_room(&text))
			add_failure(&text, phase);
	text_add(&text, "### Phases\n\n| No. | Phase | Result | Faults | Fired | Failed attempts "
			"|\n|--:|---|---|---|--:|---|\n");
	VEC_EACH(phase, &report->phases)
		if (has_room(&text))
			add_phase_row(&text, result, phase);
	text_add(&text, "\n");
	add_not_seen(&text, report);
	text_add(&text, has_room(&text) ? "" : LEFT_OUT);
	fwrite(text.bytes, 1, text.length - 1, out);
}
