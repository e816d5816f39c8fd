#include "report/text.h"

#include "base/quote.h"
#include "model/rule.h"
#include "report/text_rows.h"

#include <sys/param.h>

#define SHOWN_UNRUN 5
#define SHOWN_NOTES 25
#define SHOWN_SUBJECTS 3
#define NAME_WIDTH 20
#define COUNT_WIDTH 17

static void print_sites(FILE *out, const struct summary *summary)
{
	AUTO(strings_free) struct strings parts = { 0 };

	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++)
		if (summary->total.sites[state])
			strings_take(&parts, xformat("%" PRIu64 " %s", summary->total.sites[state],
						     site_state_term(state).title));

	AUTO_FREE char *line = strings_join(&parts, ", ");

	if (!parts.count)
		return;
	fprintf(out, "%ss: %s", summary->terms->site, line);
	if (summary->error_sites)
		fprintf(out, "; %" PRIu64 " more only on error paths", summary->error_sites);
	fputc('\n', out);
}

static void print_reason(FILE *out, const struct untried_group *group)
{
	AUTO_FREE char *subjects = untried_subjects_text(group, SHOWN_SUBJECTS);

	print_line(out, "%7" PRIu64 "  %s%s%s%s", group->count, group->why, *subjects ? " (" : "",
		   subjects, *subjects ? ")" : "");
}

/* The line of sites gives the reason for those in any other state. */
static void print_site_reasons(FILE *out, const struct summary *summary, enum site_state state)
{
	struct term term = site_state_term(state);

	if (!summary->total.sites[state])
		return;
	fprintf(out, "%ss %s:\n", summary->terms->site, term.title);
	VEC_EACH(group, &summary->untried.sites.list)
		if (strcmp(group->name, term.name) == 0)
			print_reason(out, group);
}

static void print_untried(FILE *out, const struct summary *summary)
{
	const struct untried_groups *faults = &summary->untried.faults;

	print_site_reasons(out, summary, SITE_NOT_REACHED);
	print_site_reasons(out, summary, SITE_NO_FAULT);
	if (faults->count)
		fprintf(out, "%ss: %" PRIu64 " of %" PRIu64 " tried, %" PRIu64 " not:\n",
			summary->terms->fault, summary->untried.tried,
			summary->untried.tried + faults->count, faults->count);
	VEC_EACH(group, &faults->list)
		print_reason(out, group);
}

static void print_verdicts(FILE *out, const struct summary *summary)
{
	uint64_t trials = tally_trials(&summary->total);
	const char *separator = ": ";

	fprintf(out, "%" PRIu64 " trial%s", trials, plural(trials));
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		if (!summary->total.verdicts[verdict_at(i)])
			continue;
		fprintf(out, "%s%" PRIu64 " %s", separator, summary->total.verdicts[verdict_at(i)],
			verdict_name(verdict_at(i)));
		separator = ", ";
	}
	fputc('\n', out);
}

static const char *unrun_hint(const struct unrun_trials *trials)
{
	return trials->list.count > SHOWN_UNRUN ? " (--format json lists them all)" : "";
}

static void print_unrun(FILE *out, const struct unrun_trials *trials)
{
	for (size_t i = 0; i < trials->list.count && i < SHOWN_UNRUN; i++) {
		AUTO_FREE char *fault = rule_display_text(trials->list.items[i].fault);

		print_line(out, "   %s: %s", fault, trials->list.items[i].reason);
	}
}

static void print_left_out(FILE *out, const struct unrun_trials *trials)
{
	size_t count = trials->list.count;

	if (count)
		fprintf(out, "left out: %zu trial%s that the named engine cannot carry out%s\n",
			count, plural(count), unrun_hint(trials));
	print_unrun(out, trials);
}

static void print_errors(FILE *out, const struct unrun_trials *trials)
{
	size_t count = trials->list.count;

	if (count)
		fprintf(out, "%zu trial%s could not be run%s:\n", count, plural(count),
			unrun_hint(trials));
	print_unrun(out, trials);
}

static void print_absent(FILE *out, const char *title, const struct known_list *list)
{
	if (list->entries.count)
		fprintf(out, "\n%s:\n", title);
	VEC_EACH(entry, &list->entries)
		print_line(out, "   %s", entry->sentence);
}

/* Each known finding gets one line, so that the new findings stand out. */
static void print_known(FILE *out, const struct summary *summary)
{
	size_t new_count = summary_new_findings(summary);
	size_t known_count = summary->findings.count - new_count;

	if (known_count)
		fputs("\nknown:\n", out);
	for (size_t i = 0; i < summary->findings.count; i++)
		if (summary->findings.items[i].known)
			print_line(out, "   %zu. %s", i + 1, summary->findings.items[i].sentence);
	print_absent(out, "fixed", &summary->fixed);
	print_absent(out, "known, and not looked for by this campaign", &summary->unseen);
	fprintf(out, "\n%zu new, %zu known, %zu fixed\n", new_count, known_count,
		summary->fixed.entries.count);
}

static void print_findings(FILE *out, const struct summary *summary)
{
	size_t count = summary->findings.count;

	if (count)
		fprintf(out, "%zu finding%s%s\n", count, plural(count),
			count > 1 ? ", worst first:" : ":");
	else if (tally_tested(&summary->total))
		fputs("no findings\n", out);
	else
		fputs("no findings, but no fault fired either: nothing was tested\n", out);
	for (size_t i = 0; i < count; i++) {
		const struct summary_finding *finding = &summary->findings.items[i];

		if (finding->known)
			continue;
		AUTO_FREE char *details = text_report_details(finding);

		fputc('\n', out);
		print_line(out, "%zu. %s%s: %s", i + 1, summary->compared ? "new " : "",
			   verdict_name(finding->best.verdict), finding->sentence);
		fputs(details, out);
	}
	if (summary->compared)
		print_known(out, summary);
}

static void print_not_covered(FILE *out, const struct strings *notes)
{
	for (size_t i = 0; i < notes->count && i < SHOWN_NOTES; i++)
		print_line(out, "not covered: %s", notes->items[i]);
	if (notes->count > SHOWN_NOTES)
		fputs("not covered: more, which --format json lists\n", out);
}

static void print_remarks(FILE *out, const struct summary *summary)
{
	VEC_EACH(remark, &summary->remarks) {
		print_line(out, "%s (%s): %s", verdict_name(remark->verdict),
			   remark->verdict == VERDICT_NOT_DURABLE ? "a finding with --durable"
								  : "no finding",
			   remark->sentence);
		print_line(out, "   evidence   %s", remark->evidence);
		print_line(out, "   replay     %s", remark->replay);
	}
}

static void print_campaign(FILE *out, const struct summary *summary)
{
	if (!summary->partial)
		print_line(out, "campaign: %s", summary->command);
	else
		print_line(out, "campaign: %s (partial: %s)", summary->command, summary->partial);
	print_sites(out, summary);
	print_untried(out, summary);
	print_verdicts(out, summary);
	print_left_out(out, &summary->left_out);
	print_errors(out, &summary->errors);
	print_not_covered(out, &summary->not_covered);
	print_remarks(out, summary);
	print_findings(out, summary);
}

static int column_width(const struct input *input)
{
	return (int)MAX(COUNT_WIDTH, strlen(input->label) + 2);
}

static void print_verdict_row(FILE *out, const struct inputs *inputs, enum verdict verdict)
{
	fprintf(out, "%-*s", NAME_WIDTH, verdict_name(verdict));
	VEC_EACH(input, &inputs->campaigns) {
		AUTO_FREE char *cell =
			xformat("%" PRIu64 " %5.1f%%", input->summary.total.verdicts[verdict],
				tally_percent(&input->summary.total, verdict));

		fprintf(out, "%*s", column_width(input), cell);
	}
	fputc('\n', out);
}

static void print_comparison(FILE *out, const struct inputs *inputs)
{
	fprintf(out, "%-*s", NAME_WIDTH, "compared");
	VEC_EACH(input, &inputs->campaigns) {
		AUTO_FREE char *label = quote_string(input->label);

		fprintf(out, "%*s", column_width(input), label);
	}
	fputc('\n', out);
	for (size_t i = 0; i < VERDICT_COUNT; i++)
		if (inputs_have_verdict(inputs, verdict_at(i)))
			print_verdict_row(out, inputs, verdict_at(i));
	fprintf(out, "%-*s", NAME_WIDTH, "trials");
	VEC_EACH(input, &inputs->campaigns)
		fprintf(out, "%*" PRIu64, column_width(input), tally_trials(&input->summary.total));
	fprintf(out, "\n%-*s", NAME_WIDTH, "findings");
	VEC_EACH(input, &inputs->campaigns)
		fprintf(out, "%*zu", column_width(input), input->summary.findings.count);
	fputc('\n', out);
}

static void print_gen_stats(FILE *out, const struct gen_stats *stats)
{
	print_line(out, "errorloads: %s, by %s in mode %s", stats->directory, stats->model,
		   stats->mode);
	fprintf(out,
		"   %" PRIu64 " requests: %" PRIu64 " clean, %" PRIu64 " out of range, %" PRIu64
		" empty, %" PRIu64 " invalid, %" PRIu64 " with no reply\n",
		stats->requests, stats->clean, stats->out_of_range, stats->empty, stats->invalid,
		stats->no_reply);
	fprintf(out,
		"   %" PRIu64 " values, %" PRIu64 " documented; %" PRIu64 " tokens in, %" PRIu64
		" out",
		stats->values, stats->documented, stats->input_tokens, stats->output_tokens);
	if (stats->has_cost)
		fprintf(out, "; USD %.4f", stats->cost_usd);
	fputc('\n', out);
}

int text_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	bool several = inputs->campaigns.count > 1;

	VEC_EACH(input, &inputs->campaigns) {
		if (several)
			print_line(out, "== %s", input->label);
		print_campaign(out, &input->summary);
		if (several || inputs->errorloads.list.count)
			fputc('\n', out);
	}
	VEC_EACH(stats, &inputs->errorloads.list)
		print_gen_stats(out, stats);
	if (several)
		print_comparison(out, inputs);
	return 0;
}
