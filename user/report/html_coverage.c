#include "report/html_coverage.h"

#include "report/escape.h"
#include "report/html_untried.h"

/* The reasons for omitting a site are shown only if the campaign has such sites. */
static bool is_shown(const struct summary *summary, enum site_state state)
{
	return state <= SITE_NOT_REACHED || summary->total.sites[state];
}

static void write_totals(FILE *out, const struct summary *summary)
{
	fputs("<ul class=\"figures\">\n", out);
	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++) {
		uint64_t count = summary->total.sites[state];
		struct term term = site_state_term(state);

		if (is_shown(summary, state))
			escape_print(out, "<li><b>%" PRIu64 "</b> %s%s %s<small>%s</small></li>\n",
				     count, summary->terms->site, plural(count), term.title,
				     term.meaning);
	}
	fputs("</ul>\n", out);
}

static void write_count(FILE *out, uint64_t count)
{
	escape_print(out, "<td%s>%" PRIu64 "</td>", count ? "" : " class=zero", count);
}

static void write_row(FILE *out, const struct summary *summary, const char *title,
		      const struct tally *tally, uint64_t untried)
{
	escape_print(out, "<tr%s><th><code>%s</code></th>",
		     tally == &summary->total ? " class=total" : "", title);
	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++)
		if (is_shown(summary, state))
			write_count(out, tally->sites[state]);
	write_count(out, tally_tested(tally));
	write_count(out, untried);
	fputs("</tr>\n", out);
}

static void write_table(FILE *out, const struct summary *summary)
{
	const char *subject = summary->terms->subject;
	uint64_t elsewhere = summary->untried.faults.count; /* at no subject that has a row */

	escape_print(out,
		     "<details class=\"more\"><summary>For each %s</summary>\n"
		     "<div class=\"scroll\"><table class=\"counts\"><thead><tr><th>%s</th>",
		     subject, subject);
	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++)
		if (is_shown(summary, state))
			escape_print(out, "<th>%ss %s</th>", summary->terms->site,
				     site_state_term(state).title);
	escape_print(out,
		     "<th>trials that tested it</th><th>%ss not tried</th></tr></thead><tbody>\n",
		     summary->terms->fault);
	VEC_EACH(entry, &summary->coverage) {
		uint64_t untried = untried_count_of(&summary->untried.faults, entry->subject);

		write_row(out, summary, entry->subject, &entry->tally, untried);
		elsewhere -= untried;
	}
	if (elsewhere)
		write_row(out, summary, "other", &(struct tally){ 0 }, elsewhere);
	write_row(out, summary, "all", &summary->total, summary->untried.faults.count);
	fputs("</tbody></table></div></details>\n", out);
}

static void write_gaps(FILE *out, const struct summary *summary)
{
	uint64_t trials = tally_trials(&summary->total),
		 untested = trials - tally_tested(&summary->total);
	uint64_t redundant = summary->redundant;
	size_t left_out = summary->left_out.list.count;

	if (untested)
		escape_print(out,
			     " In %" PRIu64 " of %" PRIu64 " trials the fault never reached the "
			     "program; they do not count as passed.",
			     untested, trials);
	if (summary->error_sites)
		escape_print(out, " Faults led to %" PRIu64 " more site%s, only on error paths.",
			     summary->error_sites, plural(summary->error_sites));
	if (summary->sample)
		escape_print(out, " The trials are a random sample of %" PRIu64 " from the plan.",
			     summary->sample);
	if (redundant)
		escape_print(out,
			     " %" PRIu64
			     " longer form%s of faults would only have repeated a trial.",
			     redundant, plural(redundant));
	if (left_out)
		escape_print(out, " The named engine had to leave out %zu trial%s: %s.", left_out,
			     plural(left_out), summary->left_out.list.items[0].reason);
}

static void write_campaign(FILE *out, const struct summary *summary, size_t campaigns)
{
	if (summary->imported) {
		fputs("<p>Unknown: a SyscaLLM result does not tell whether a fault fired, so "
		      "&ldquo;no change&rdquo; may be no test at all.</p>\n",
		      out);
		return;
	}
	write_totals(out, summary);
	escape_print(out, "<p>%s", summary->terms->coverage_note);
	write_gaps(out, summary);
	fputs("</p>\n", out);
	html_untried(out, summary, campaigns);
	if (summary->not_covered.count)
		fputs("<h4>Not covered</h4>\n<ul class=\"absent\">\n", out);
	VEC_EACH(note, &summary->not_covered)
		escape_print(out, "<li>%s</li>\n", *note);
	if (summary->not_covered.count)
		fputs("</ul>\n", out);
	write_table(out, summary);
}

void html_coverage(FILE *out, const struct inputs *inputs)
{
	fputs("<section id=\"coverage\"><h2>Coverage</h2>\n", out);
	VEC_EACH(input, &inputs->campaigns) {
		if (inputs->campaigns.count > 1)
			escape_print(out, "<h3>%s</h3>\n", input->label);
		write_campaign(out, &input->summary, inputs->campaigns.count);
	}
	fputs("</section>\n", out);
}
