#include "report/experiment_formats.h"
#include "report/experiment_words.h"
#include "report/group_formats.h"
#include "report/text_rows.h"

#define STACKS_OF_FAILED_PHASE 5

static void add_rows(struct text *out, const char *label, const struct strings *values)
{
	VEC_EACH(value, values)
		text_row(out, value == values->items ? label : "", *value);
}

static void add_verdict(struct text *out, const struct phase_report *phase)
{
	add_rows(out, "because", &phase->result->reasons);
	VEC_EACH(suspect, &phase->suspects) {
		AUTO_FREE char *place = frame_text(fault_group_place(suspect->group));
		AUTO_FREE char *text = suspect_text(suspect, phase);
		AUTO_FREE char *line = xformat("%s %s", place, text);

		text_row(out, suspect == phase->suspects.items ? "code" : "", line);
	}
}

static char *probe_text(const char *name, const struct probe_tally *tally,
			const struct error_counts *counts)
{
	AUTO_FREE char *result = tally_result_text(tally);
	AUTO_FREE char *errors = error_counts_text(counts);
	struct text text = { 0 };

	text_format(&text, "%s: %s; %" PRIu64 " ok, %" PRIu64 " failed", name,
		    tally->passed ? result : "did not hold", tally->ok, tally->failed);
	if (*errors)
		text_format(&text, ": %s", errors);
	if (tally->ok)
		text_format(&text, "; p50 %s, p99 %s", time_label(tally->p50_ns).text,
			    time_label(tally->p99_ns).text);
	return text_take(&text);
}

void experiment_phase_text(struct text *out, const struct experiment_report *report,
			   const struct phase_report *phase)
{
	const struct phase_result *result = phase->result;

	add_verdict(out, phase);
	VEC_EACH(fault, &result->faults) {
		AUTO_FREE char *firing = fault_firing_text(fault);
		AUTO_FREE char *line = xformat("%s: %s, %s", fault->target, fault->text, firing);

		text_row(out, fault == result->faults.items ? "faults" : "", line);
	}
	for (size_t i = 0; i < result->probes.count; i++) {
		AUTO_FREE char *line =
			probe_text(report->result->probes.items[i].name, &result->probes.items[i],
				   &phase->errors.items[i]);

		text_row(out, i ? "" : "probes", line);
	}
	add_rows(out, "not seen", &phase->not_seen);
	groups_text(out, &phase->groups, phase_went_wrong(phase) ? STACKS_OF_FAILED_PHASE : 1);
}

void experiment_text(const struct experiment_report *report, FILE *out)
{
	const struct experiment_result *result = report->result;
	AUTO_FREE char *origin = experiment_origin_text(result);

	print_line(out, "%s: %s", result->name, report->verdict);
	if (result->abort_reason)
		print_line(out, "aborted: %s", result->abort_reason);
	VEC_EACH(warning, &result->warnings)
		print_line(out, "warning: %s", *warning);
	print_line(out, "%s", origin);
	VEC_EACH(phase, &report->phases) {
		AUTO(text_free) struct text rows = { 0 };
		AUTO_FREE char *time = phase_time_text(phase);

		fputc('\n', out);
		print_line(out, "%zu. %s: %s (%s)", phase->number, phase->result->name,
			   phase_state_text(phase), time);
		if (phase->result->state != PHASE_NOT_RUN)
			experiment_phase_text(&rows, report, phase);
		fputs(text_string(&rows), out);
	}
}
