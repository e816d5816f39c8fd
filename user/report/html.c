#include "report/html.h"

#include "report/escape.h"
#include "report/glossary.h"
#include "report/summary.h"

/* html_style, html_script and PAGE_SCRIPT_HASH, made of the files in page/. */
#include "page.inc"

#define BAR_LENGTH 10000
#define LEAST_SHARE 40 /* of the bar, so that one trial among many still shows */

static char *title_of(const struct inputs *inputs)
{
	if (!inputs->campaigns.count)
		return xstrdup("Generated errorloads");
	if (inputs->campaigns.count > 1)
		return xformat("%zu campaigns compared", inputs->campaigns.count);

	const struct input *input = &inputs->campaigns.items[0];
	const char *name = input->store ? json_text(input->summary, "target") : input->label;
	size_t count = json_count(json_child(input->summary, "findings"));

	if (count)
		return xformat("%s: %zu finding%s", name, count, plural(count));
	return xformat("%s: %s", name,
		       summary_tested(input->summary) ? "no findings" : "nothing was tested");
}

static void write_head(FILE *out, const char *title)
{
	escape_print(out,
		     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none';"
		     " img-src data:; style-src 'unsafe-inline'; script-src '" PAGE_SCRIPT_HASH
		     "'\">\n"
		     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		     "<meta name=\"generator\" content=\"sysfault " SYSFAULT_VERSION "\">\n"
		     "<link rel=\"icon\" href=\"data:,\">\n<title>%s (sysfault)</title>\n",
		     title);
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", html_style);
}

static uint64_t bar_length(struct json_object *summary, enum verdict verdict)
{
	uint64_t trials = summary_trials(summary, verdict);

	return trials ? LEAST_SHARE + trials * BAR_LENGTH / json_number(summary, "trials") : 0;
}

static void write_verdict_bar(FILE *out, struct json_object *summary)
{
	uint64_t whole = 0, at = 0;

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		whole += bar_length(summary, verdict);
	escape_print(out,
		     "<svg class=\"bar\" viewBox=\"0 0 %" PRIu64 " 1\" preserveAspectRatio=\"none\""
		     " aria-hidden=\"true\">",
		     whole);
	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		uint64_t length = bar_length(summary, verdict_at(place));

		if (length)
			escape_print(out,
				     "<rect class=\"%s\" x=\"%" PRIu64 "\" width=\"%" PRIu64
				     "\" height=\"1\"/>",
				     verdict_name(verdict_at(place)), at, length);
		at += length;
	}
	fputs("</svg>\n<ul class=\"tally\"><li>Trials:</li>\n", out);
	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		struct term term = verdict_term(verdict_at(place));
		uint64_t trials = summary_trials(summary, verdict_at(place));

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
	struct json_object *summary = input->summary;
	struct json_object *origin = json_child(summary, "origin");
	uint64_t trials = json_number(summary, "trials");

	if (!input->store)
		escape_print(out,
			     "<p class=\"lead\">%" PRIu64 " result%s of SyscaLLM's testbed. They "
			     "hold no stacks, and do not tell whether a fault fired.</p>\n",
			     trials, plural(trials));
	else
		escape_print(out,
			     "<p class=\"lead\">sysfault ran <code>%s</code> %" PRIu64
			     " time%s, each with %s, and compared it with the golden run, which "
			     "has none.</p>\n",
			     json_text(summary, "command"), trials, plural(trials),
			     summary_is_misconf(summary) ? "a mistake in its configuration"
							 : "a fault in a system call");
	if (origin)
		escape_print(
			out,
			"<p class=\"lead\">Planned on %s by sysfault %s, on Linux %s (%s).</p>\n",
			json_text(origin, "date"), json_text(origin, "sysfault"),
			json_text(origin, "kernel"), json_text(origin, "architecture"));
	if (trials)
		write_verdict_bar(out, summary);
}

static void write_verdict_row(FILE *out, const struct inputs *inputs, enum verdict verdict)
{
	struct term term = verdict_term(verdict);

	escape_print(out, "<tr><th><span class=\"verdict %s\" title=\"%s\">%s</span></th>",
		     term.name, term.meaning, term.title);
	VEC_EACH(input, &inputs->campaigns) {
		AUTO_FREE char *share = xformat("%.1f", summary_percent(input->summary, verdict));

		escape_print(out, "<td>%" PRIu64 " <small>%s%%</small></td>",
			     summary_trials(input->summary, verdict), share);
	}
	fputs("</tr>\n", out);
}

static void write_comparison(FILE *out, const struct inputs *inputs)
{
	fputs("<div class=\"scroll\"><table id=\"comparison\" class=\"counts\">\n"
	      "<thead><tr><th>Campaign</th>",
	      out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<th title=\"%s\">%s</th>", json_text(input->summary, "command"),
			     input->label);
	fputs("</tr></thead>\n<tbody><tr class=\"total\"><th>findings</th>", out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<td>%zu</td>",
			     json_count(json_child(input->summary, "findings")));
	fputs("</tr>\n<tr class=\"total\"><th>trials</th>", out);
	VEC_EACH(input, &inputs->campaigns)
		escape_print(out, "<td>%" PRIu64 "</td>", json_number(input->summary, "trials"));
	fputs("</tr>\n", out);
	for (size_t place = 0; place < VERDICT_COUNT; place++)
		if (inputs_have_verdict(inputs, verdict_at(place)))
			write_verdict_row(out, inputs, verdict_at(place));
	fputs("</tbody></table></div>\n", out);
}

static void write_header(FILE *out, const struct inputs *inputs, const char *title)
{
	escape_print(out, "<header>\n<p class=\"brand\">sysfault report</p>\n<h1>%s</h1>\n", title);
	VEC_EACH(input, &inputs->campaigns)
		if (!json_flag(input->summary, "complete"))
			escape_print(out,
				     "<p class=\"partial\"><b>%s is partial:</b> %s. It has tried "
				     "%" PRIu64 " of %" PRIu64 " planned faults.</p>\n",
				     inputs->campaigns.count > 1 ? input->label : "This campaign",
				     json_text(input->summary, "partial"),
				     json_number(input->summary, "faults_tried"),
				     json_number(input->summary, "faults_planned"));
	if (inputs->campaigns.count == 1)
		write_overview(out, &inputs->campaigns.items[0]);
	else if (inputs->campaigns.count)
		write_comparison(out, inputs);
	fputs("</header>\n", out);
}

static void write_footer(FILE *out, const struct inputs *inputs)
{
	fputs("<footer>\n<dl class=\"terms\">\n", out);
	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		struct term term = verdict_term(verdict_at(place));

		if (inputs_have_verdict(inputs, verdict_at(place)))
			escape_print(out,
				     "<dt><span class=\"verdict %s\">%s</span></dt><dd>%s%s</dd>\n",
				     term.name, term.title, term.meaning,
				     verdict_severity(verdict_at(place)) ? " A finding." : "");
	}
	fputs("</dl>\n<p>Made by sysfault " SYSFAULT_VERSION ".</p>\n</footer>\n", out);
}

int html_write(struct inputs *inputs, FILE *out, struct error *err)
{
	AUTO_FREE char *title = title_of(inputs);
	bool has_trials = inputs->campaigns.count > 0;

	write_head(out, title);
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
	fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", html_script);
	return 0;
}
