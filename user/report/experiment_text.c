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

static void add_code(struct text *out, const struct suspect *suspect,
		     const struct phase_report *phase, bool is_first)
{
	AUTO_FREE char *place = frame_text(fault_group_place(suspect->group));
	AUTO_FREE char *text = suspect_text(suspect, phase);
	AUTO_FREE char *line = xformat("%s %s", place, text);

	text_row(out, is_first ? "code" : "", line);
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
		text_format(&text, "; p50 %s, p99 %s", duration_label(tally->p50_ns).text,
			    duration_label(tally->p99_ns).text);
	return text_take(&text);
}

/* The probes that never failed share one row. */
static void add_probes(struct text *out, const struct experiment_result *result,
		       const struct phase_report *phase)
{
	AUTO(strings_free) struct strings failing = { 0 };
	AUTO(text_free) struct text held = { 0 };

	for (size_t i = 0; phase->has_results && i < phase->result->probes.count; i++) {
		const struct probe_tally *tally = &phase->result->probes.items[i];
		const char *name = result->probes.items[i].name;

		if (tally->passed && tally->ok && !tally->failed)
			text_format(&held, "%s%s (p99 %s)", held.length ? ", " : "", name,
				    duration_label(tally->p99_ns).text);
		else
			strings_take(&failing, probe_text(name, tally, &phase->errors.items[i]));
	}
	add_rows(out, "probes", &failing);
	text_row(out, "held", text_string(&held));
}

void experiment_phase_text(struct text *out, const struct experiment_report *report,
			   const struct phase_report *phase)
{
	const struct phase_result *result = phase->result;
	const struct fault_group *worst = phase->groups.list.items;

	add_rows(out, "because", &result->reasons);
	VEC_EACH(suspect, &phase->suspects)
		add_code(out, suspect, phase, suspect == phase->suspects.items);
	VEC_EACH(fault, &result->faults) {
		AUTO_FREE char *firing = fault_firing_text(fault, phase);
		AUTO_FREE char *line = xformat("%s: %s, %s", fault->target, fault->text, firing);

		text_row(out, fault == result->faults.items ? "faults" : "", line);
	}
	add_probes(out, report->result, phase);
	add_rows(out, "not seen", &phase->not_seen);
	if (phase_went_wrong(phase))
		groups_text(out, &phase->groups, STACKS_OF_FAILED_PHASE);
	else if (worst && fault_group_place(worst))
		add_code(out, &(struct suspect){ worst, phase }, phase, true);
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

		if (phase == report->phases.items || phase[-1].result->state != PHASE_NOT_RUN)
			fputc('\n', out);
		print_line(out, "%zu. %s: %s (%s)", phase->number, phase->result->name,
			   phase_state_text(phase), time);
		if (phase->result->state != PHASE_NOT_RUN)
			experiment_phase_text(&rows, report, phase);
		fputs(text_string(&rows), out);
	}
}
