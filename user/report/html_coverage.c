/* The page's account of what was tried, and of what was not. */
#include "report/escape.h"
#include "report/glossary.h"
#include "report/html.h"
#include "report/summary.h"

#define ALWAYS_SHOWN 3 /* faulted, not triggered and not reached, even where they are 0 */

static bool is_shown(struct json_object *summary, const struct term *state)
{
	return state - site_terms() < ALWAYS_SHOWN ||
	       json_number(json_child(summary, "sites"), state->name);
}

static void write_totals(FILE *out, struct json_object *summary, const char *unit)
{
	fputs("<ul class=\"figures\">\n", out);
	for (const struct term *state = site_terms(); state->name; state++) {
		uint64_t count = json_number(json_child(summary, "sites"), state->name);

		if (is_shown(summary, state))
			escape_print(out, "<li><b>%" PRIu64 "</b> %s%s %s<small>%s</small></li>\n",
				     count, unit, plural(count), state->title, state->meaning);
	}
	fputs("</ul>\n", out);
}

static void write_count(FILE *out, uint64_t count)
{
	escape_print(out, "<td%s>%" PRIu64 "</td>", count ? "" : " class=zero", count);
}

static void write_table(FILE *out, struct json_object *summary)
{
	const char *subject = summary_is_misconf(summary) ? "option" : "call";

	escape_print(out,
		     "<details class=\"more\"><summary>For each %s</summary>\n"
		     "<div class=\"scroll\"><table class=\"counts\"><thead><tr><th>%s</th>",
		     subject, subject);
	for (const struct term *state = site_terms(); state->name; state++)
		if (is_shown(summary, state))
			escape_print(out, "<th>%s</th>", state->title);
	fputs("<th>trials that tested it</th></tr></thead><tbody>\n", out);
	json_object_object_foreach(json_child(summary, "coverage"), name, tally) {
		escape_print(out, "<tr><th><code>%s</code></th>", name);
		for (const struct term *state = site_terms(); state->name; state++)
			if (is_shown(summary, state))
				write_count(out,
					    json_number(json_child(tally, "sites"), state->name));
		write_count(out, summary_tested(tally));
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div></details>\n", out);
}

static void write_gaps(FILE *out, struct json_object *summary)
{
	uint64_t trials = json_number(summary, "trials"), idle = trials - summary_tested(summary);
	uint64_t redundant = json_number(summary, "redundant");
	size_t left_out = json_count(json_child(summary, "left_out"));

	if (idle)
		escape_print(out,
			     " In %" PRIu64 " of %" PRIu64 " trials the fault never reached the "
			     "program; they do not count as passed.",
			     idle, trials);
	if (json_number(summary, "sample"))
		escape_print(out, " The trials are a random sample of %" PRIu64 " from the plan.",
			     json_number(summary, "sample"));
	if (redundant)
		escape_print(out, " %" PRIu64 " planned trial%s would only have repeated another.",
			     redundant, plural(redundant));
	if (left_out)
		escape_print(out, " The named engine had to leave out %zu trial%s: %s.", left_out,
			     plural(left_out),
			     json_text(json_at(json_child(summary, "left_out"), 0), "why"));
}

static void write_campaign(FILE *out, const struct input *input)
{
	bool is_misconf = summary_is_misconf(input->summary);

	if (!input->store) {
		fputs("<p>Unknown: a SyscaLLM result does not tell whether a fault fired, so "
		      "&ldquo;no change&rdquo; may be no test at all.</p>\n",
		      out);
		return;
	}
	write_totals(out, input->summary, is_misconf ? "option" : "site");
	fputs(is_misconf ? "<p>Options that the campaign was not told of are not counted."
			 : "<p>A site is a system call together with the stack that made it. Code "
			   "that the workload never runs has no sites, and was not tested.",
	      out);
	write_gaps(out, input->summary);
	fputs("</p>\n", out);
	write_table(out, input->summary);
}

void html_coverage(FILE *out, const struct inputs *inputs)
{
	fputs("<section id=\"coverage\"><h2>Coverage</h2>\n", out);
	VEC_EACH(input, &inputs->campaigns) {
		if (inputs->campaigns.count > 1)
			escape_print(out, "<h3>%s</h3>\n", input->label);
		write_campaign(out, input);
	}
	fputs("</section>\n", out);
}
