#include "report/html_findings.h"

#include "report/describe.h"
#include "report/escape.h"
#include "report/html_card.h"

/* Limits for the whole page, whose size must not grow with the number of findings. */
#define MAX_CARDS 300
#define MAX_LINES 3000
#define MAX_UNFOLDED 30 /* for each campaign */

/* The result of signatures_match for each campaign; NULL for the campaign that is being listed. */
struct finding_matches {
	VEC(size_t *) by_campaign;
};

static void finding_matches_free(struct finding_matches *matches)
{
	VEC_EACH(list, &matches->by_campaign)
		free(*list);
	VEC_FREE(&matches->by_campaign);
}

static void find_matches(const struct inputs *inputs, const struct input *input,
			 struct finding_matches *out)
{
	AUTO(signature_list_free) struct signature_list own = summary_signatures(&input->summary);

	VEC_EACH(other, &inputs->campaigns) {
		AUTO(signature_list_free)
		struct signature_list others = summary_signatures(&other->summary);

		*VEC_ADD(&out->by_campaign) =
			other == input ? NULL : signatures_match(&own, &others);
	}
}

static void write_sharing(FILE *out, const struct inputs *inputs,
			  const struct finding_matches *matches, size_t index)
{
	AUTO(strings_free) struct strings labels = { 0 };

	for (size_t i = 0; i < matches->by_campaign.count; i++)
		if (matches->by_campaign.items[i] &&
		    matches->by_campaign.items[i][index] != NO_MATCH)
			strings_add(&labels, inputs->campaigns.items[i].label);

	AUTO_FREE char *names = strings_join(&labels, ", ");

	if (labels.count)
		escape_print(out, "<span class=\"tag\" title=\"%s\">in %zu of %zu</span>", names,
			     labels.count + 1, inputs->campaigns.count);
	else if (inputs->campaigns.count > 1)
		fputs("<span class=\"tag alone\">only here</span>", out);
}

static void write_headline(FILE *out, const struct summary *summary,
			   const struct summary_finding *finding, size_t number, const char *anchor)
{
	struct term term = verdict_term(finding->best.verdict);
	AUTO_FREE char *place = named_place_text(&finding->best);

	escape_print(
		out,
		"<summary><a class=\"place\" href=\"#%s\" title=\"Link to this finding\">%zu</a>"
		"<span class=\"verdict %s\" title=\"%s\">%s</span>"
		"<span class=\"sentence\">%s",
		anchor, number, term.name, term.meaning, term.title, finding->sentence);
	if (place)
		escape_print(out, " <code>at&nbsp;%s</code>", place);
	fputs("</span><span class=\"tags\">", out);
	if (summary->compared)
		escape_print(out, "<span class=\"tag%s\">%s</span>",
			     finding->known ? "" : " strong", finding->known ? "known" : "new");
	if (describe_facts(description_of(&finding->best), &finding->best).lie)
		escape_print(out, "<span class=\"tag\" title=\"%s\">a lie</span>",
			     realism_meaning(REALISM_LIE));
	if (!summary->imported && !finding->best.confirmed)
		fputs("<span class=\"tag\">unconfirmed</span>", out);
}

static void write_list(FILE *out, const struct inputs *inputs, const struct input *input)
{
	size_t count = input->summary.findings.count, campaigns = inputs->campaigns.count,
	       shown = 0;
	AUTO(finding_matches_free) struct finding_matches matches = { 0 };

	find_matches(inputs, input, &matches);
	/* Two passes: the new findings, then the known ones. */
	for (size_t step = 0; step < 2 * count && shown <= MAX_LINES / campaigns; step++) {
		size_t i = step < count ? step : step - count;
		const struct summary_finding *finding = &input->summary.findings.items[i];

		if (finding->known != (step >= count))
			continue;
		if (shown == MAX_UNFOLDED)
			escape_print(out, "<details class=\"more\"><summary>%zu more</summary>\n",
				     count - shown);
		AUTO_FREE char *anchor = xformat(
			"finding-%zu-%s", (size_t)(input - inputs->campaigns.items), finding->id);

		escape_print(out, "<details class=\"finding\" id=\"%s\"%s>\n", anchor,
			     !shown && campaigns == 1 && step < count ? " open" : "");
		write_headline(out, &input->summary, finding, i + 1, anchor);
		write_sharing(out, inputs, &matches, i);
		fputs("</span></summary>\n", out);
		if (shown++ <= MAX_CARDS / campaigns)
			html_card(out, finding);
		else
			escape_print(out,
				     "<div class=\"card\"><a href=\"#trials\" data-finding=\"%s\">"
				     "Its trials</a></div>\n",
				     finding->id);
		fputs("</details>\n", out);
	}
	if (shown < count)
		escape_print(out, "<p>%zu more are listed by <code>sysfault report</code>.</p>\n",
			     count - shown);
	if (shown > MAX_UNFOLDED)
		fputs("</details>\n", out);
}

static void write_absent(FILE *out, const char *title, const struct known_list *list)
{
	if (!list->entries.count)
		return;
	escape_print(out, "<h4>%s</h4>\n<ul class=\"absent\">\n", title);
	VEC_EACH(entry, &list->entries)
		escape_print(out, "<li>%s</li>\n", entry->sentence);
	fputs("</ul>\n", out);
}

static void write_remarks(FILE *out, const struct summary *summary)
{
	VEC_EACH(remark, &summary->remarks) {
		struct term term = verdict_term(remark->verdict);
		uint64_t count = summary->total.verdicts[remark->verdict];

		escape_print(out,
			     "<h4>No finding: %s, in %" PRIu64 " trial%s</h4>\n"
			     "<p>%s For example, %s: %s. <code>%s</code></p>\n",
			     term.title, count, plural(count), term.meaning, remark->sentence,
			     remark->evidence, remark->replay);
	}
}

static void write_campaign(FILE *out, const struct inputs *inputs, const struct input *input)
{
	const struct summary *summary = &input->summary;
	size_t count = summary->findings.count;

	escape_print(out, "<div data-campaign=\"%zu\">\n",
		     (size_t)(input - inputs->campaigns.items));
	if (inputs->campaigns.count > 1)
		escape_print(out, "<h3>%s</h3>\n", input->label);
	if (summary->compared)
		escape_print(out,
			     "<p class=\"standing\"><b>%zu new</b>, %zu known, %zu fixed</p>\n",
			     summary_new_findings(summary), count - summary_new_findings(summary),
			     summary->fixed.entries.count);
	if (count)
		write_list(out, inputs, input);
	else if (tally_tested(&summary->total))
		escape_print(out,
			     "<p>None, in the %" PRIu64
			     " trial%s whose fault reached the program.</p>\n",
			     tally_tested(&summary->total), plural(tally_tested(&summary->total)));
	else
		fputs("<p>None, but no fault reached the program: nothing was tested.</p>\n", out);
	write_remarks(out, summary);
	write_absent(out, "Fixed", &summary->fixed);
	write_absent(out, "Known, and not looked for by this campaign", &summary->unseen);
	fputs("</div>\n", out);
}

void html_findings(FILE *out, const struct inputs *inputs)
{
	bool is_ordered = false;

	VEC_EACH(input, &inputs->campaigns)
		is_ordered |= input->summary.findings.count > 1;
	fprintf(out, "<section id=\"findings\"><h2>Findings%s</h2>\n",
		is_ordered ? " <small>worst first</small>" : "");
	VEC_EACH(input, &inputs->campaigns)
		write_campaign(out, inputs, input);
	fputs("</section>\n", out);
}
