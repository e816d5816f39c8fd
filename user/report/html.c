#include "report/html.h"

#include "report/escape.h"
#include "report/html_coverage.h"
#include "report/html_data.h"
#include "report/html_findings.h"
#include "report/html_page.h"

#define SHOWN_ERRORS 5
#define BAR_LENGTH 10000
#define MIN_SHARE 40 /* of the bar, so that one trial among many still shows */

static char *title_of(const struct inputs *inputs)
{
	if (!inputs->campaigns.count)
		return xstrdup("Generated errorloads");
	if (inputs->campaigns.count > 1)
		return xformat("%zu campaigns compared", inputs->campaigns.count);

	const struct input *input = &inputs->campaigns.items[0];
	const char *name = input->summary.imported ? input->label : input->summary.target;
	size_t count = input->summary.findings.count;

	if (count)
		return xformat("%s: %zu finding%s", name, count, plural(count));
	return xformat("%s: %s", name,
		       tally_tested(&input->summary.total) ? "no findings" : "nothing was tested");
}

static uint64_t bar_length(const struct summary *summary, enum verdict verdict)
{
	uint64_t trials = summary->total.verdicts[verdict];

	return trials ? MIN_SHARE + trials * BAR_LENGTH / tally_trials(&summary->total) : 0;
}

static void write_verdict_bar(FILE *out, const struct summary *summary)
{
	uint64_t whole = 0, at = 0;

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		whole += bar_length(summary, verdict);
	escape_print(out,
		     "<svg class=\"bar\" viewBox=\"0 0 %" PRIu64 " 1\" preserveAspectRatio=\"none\""
		     " aria-hidden=\"true\">",
		     whole);
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		uint64_t length = bar_length(summary, verdict_at(i));

		if (length)
			escape_print(out,
				     "<rect class=\"%s\" x=\"%" PRIu64 "\" width=\"%" PRIu64
				     "\" height=\"1\"/>",
				     verdict_name(verdict_at(i)), at, length);
		at += length;
	}
	fputs("</svg>\n<ul class=\"tally\"><li>Trials:</li>\n", out);
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		struct term term = verdict_term(verdict_at(i));
		uint64_t trials = summary->total.verdicts[verdict_at(i)];

		if (trials)
			escape_print(
				out,
				"<li><a class=\"verdict %s\" href=\"#trials\" data-verdict=\"%s\""
				" title=\"%s\"><b>%" PRIu64 "</b> %s</a></li>\n",
				term.name, term.name, term.meaning, trials, term.title);
	}
	fputs("</ul>\n", out);
}

static void write_overview(FILE *out, const struct input *input)
{
	const struct summary *summary = &input->summary;
	const struct origin *origin = &summary->origin;
	uint64_t trials = tally_trials(&summary->total);

	if (summary->imported)
		escape_print(out,
			     "<p class=\"lead\">%" PRIu64 " result%s of SyscaLLM's testbed. They "
			     "hold no stacks, and do not tell whether a fault fired.</p>\n",
			     trials, plural(trials));
	else
		escape_print(out,
			     "<p class=\"lead\">sysfault ran <code>%s</code> %" PRIu64
			     " time%s, each with %s, and compared it with the golden run, which "
			     "has none.</p>\n",
			     summary->command, trials, plural(trials),
			     summary->terms->each_run_has);
	if (origin->date)
		escape_print(
			out,
			"<p class=\"lead\">Planned on %s by sysfault %s, on Linux %s (%s).</p>\n",
			or_empty(origin->date), or_empty(origin->sysfault),
			or_empty(origin->kernel), or_empty(origin->architecture));
	if (trials)
		write_verdict_bar(out, summary);
}

static void write_verdict_row(FILE *out, const struct inputs *inputs, enum verdict verdict)
{
	struct term term = verdict_term(verdict);

	escape_print(out, "<tr><th><span class=\"verdict %s\" title=\"%s\">%s</span></th>",
		     term.name, term.meaning, term.title);
	VEC_EACH(input, &inputs->campaigns) {
		AUTO_FREE char *share =
			xformat("%.1f", tally_percent(&input->summary.total, verdict));

		escape_print(out, "<td>%" PRIu64 " <small>%s%%</small></td>",
			     input->summary.total.verdicts[verdict], share);
	}
	fputs("</tr>\n", out);
}

static void write_comparison(FILE *out, const struct inputs *inputs)
{
	fputs("<div class=\"scroll\"><table id=\"comparison\" class=\"counts\">\n"
	      "<thead><tr><th>Campaign</th>",
	      out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<th title=\"%s\">%s</th>", input->summary.command, input->label);
	fputs("</tr></thead>\n<tbody><tr class=\"total\"><th>findings</th>", out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<td>%zu</td>", input->summary.findings.count);
	fputs("</tr>\n<tr class=\"total\"><th>trials</th>", out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<td>%" PRIu64 "</td>", tally_trials(&input->summary.total));
	fputs("</tr>\n", out);
	for (size_t i = 0; i < VERDICT_COUNT; i++)
		if (inputs_have_verdict(inputs, verdict_at(i)))
			write_verdict_row(out, inputs, verdict_at(i));
	fputs("</tbody></table></div>\n", out);
}

static void write_errors(FILE *out, const struct unrun_trials *errors)
{
	size_t count = errors->list.count;

	if (!count)
		return;
	escape_print(out, "<div class=\"errors\"><b>%zu trial%s could not be run:</b>\n<ul>\n",
		     count, plural(count));
	for (size_t i = 0; i < count && i < SHOWN_ERRORS; i++) {
		AUTO_FREE char *fault = rule_display_text(errors->list.items[i].fault);

		escape_print(out, "<li><code>%s</code>: %s</li>\n", fault,
			     errors->list.items[i].reason);
	}
	if (count > SHOWN_ERRORS)
		escape_print(out,
			     "<li>and %zu more; <code>--format json</code> lists them all</li>\n",
			     count - SHOWN_ERRORS);
	fputs("</ul></div>\n", out);
}

static void write_partial(FILE *out, const char *name, const struct summary *summary)
{
	escape_print(out,
		     "<p class=\"partial\"><b>%s is partial:</b> %s. It has tried "
		     "%" PRIu64 " of %" PRIu64
		     " planned %ss; <a href=\"#coverage\">see the rest</a>.</p>\n",
		     name, summary->partial, summary->untried.tried, summary->planned,
		     summary->terms->fault);
	write_errors(out, &summary->errors);
}

static void write_header(FILE *out, const struct inputs *inputs, const char *title)
{
	escape_print(out, "<header>\n<p class=\"brand\">sysfault report</p>\n<h1>%s</h1>\n", title);
	VEC_EACH(input, &inputs->campaigns)
		if (input->summary.partial)
			write_partial(out,
				      inputs->campaigns.count > 1 ? input->label : "This campaign",
				      &input->summary);
	if (inputs->campaigns.count == 1)
		write_overview(out, &inputs->campaigns.items[0]);
	else if (inputs->campaigns.count)
		write_comparison(out, inputs);
	fputs("</header>\n", out);
}

static void write_footer(FILE *out, const struct inputs *inputs)
{
	fputs("<footer>\n<dl class=\"terms\">\n", out);
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		struct term term = verdict_term(verdict_at(i));

		if (inputs_have_verdict(inputs, verdict_at(i)))
			escape_print(out,
				     "<dt><span class=\"verdict %s\">%s</span></dt><dd>%s%s</dd>\n",
				     term.name, term.title, term.meaning,
				     verdict_is_finding(verdict_at(i), false) ? " A finding." : "");
	}
	fputs("</dl>\n<p>Made by sysfault " SYSFAULT_VERSION ".</p>\n</footer>\n", out);
}

int html_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	AUTO_FREE char *title = title_of(inputs);
	bool has_trials = inputs->campaigns.count > 0;

	html_page_start(out, title);
	write_header(out, inputs, title);
	if (has_trials)
		fputs("<nav><a href=\"#findings\">Findings</a><a href=\"#coverage\">Coverage</a>"
		      "<a href=\"#plots\">Plots</a><a href=\"#trials\">Trials</a></nav>\n",
		      out);
	fputs("<main>\n", out);
	if (has_trials) {
		html_findings(out, inputs);
		html_coverage(out, inputs);
	}
	fputs("<section id=\"plots\"><h2>Plots</h2>\n"
	      "<noscript><p>The plots and the table of trials need scripts, which this viewer "
	      "blocks. Save the page and open the file.</p></noscript></section>\n",
	      out);
	if (has_trials)
		fputs("<section id=\"trials\"><h2>Trials</h2></section>\n", out);
	fputs("</main>\n", out);
	write_footer(out, inputs);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	if (html_data(out, inputs, err) < 0)
		return -1;
	fputs("</script>\n", out);
	html_page_end_with_script(out);
	return 0;
}
