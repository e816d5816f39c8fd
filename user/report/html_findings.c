/* The page's list of findings. */
#include "report/escape.h"
#include "report/glossary.h"
#include "report/html.h"
#include "report/html_card.h"
#include "report/known.h"
#include "report/signature.h"
#include "report/stacks.h"
#include "report/summary.h"

/* For the whole page, which would otherwise grow with a flood of findings. */
#define MAX_CARDS 300
#define MAX_LINES 3000
#define UNFOLDED 30 /* of each campaign */

/* For each other campaign, where each of a campaign's findings stands in it. */
struct partners {
	VEC(size_t *) by_campaign;
};

static void partners_free(struct partners *partners)
{
	VEC_EACH(list, &partners->by_campaign)
		free(*list);
	VEC_FREE(&partners->by_campaign);
}

static void find_partners(const struct inputs *inputs, const struct input *input,
			  struct partners *out)
{
	VEC_EACH(other, &inputs->campaigns)
		*VEC_ADD(&out->by_campaign) =
			other == input ? NULL
				       : signature_pair(json_child(input->summary, "findings"),
							json_child(other->summary, "findings"));
}

static void write_sharing(FILE *out, const struct inputs *inputs, const struct partners *partners,
			  size_t index)
{
	AUTO(strings_free) struct strings labels = { 0 };

	for (size_t i = 0; i < partners->by_campaign.count; i++)
		if (partners->by_campaign.items[i] &&
		    partners->by_campaign.items[i][index] != NO_PARTNER)
			strings_add(&labels, inputs->campaigns.items[i].label);

	AUTO_FREE char *names = strings_join(&labels, ", ");

	if (labels.count)
		escape_print(out, "<span class=\"tag\" title=\"%s\">in %zu of %zu</span>", names,
			     labels.count + 1, inputs->campaigns.count);
	else if (inputs->campaigns.count > 1)
		fputs("<span class=\"tag alone\">only here</span>", out);
}

static void write_headline(FILE *out, struct json_object *finding, size_t place)
{
	struct term term = verdict_term(verdict_named(json_text(finding, "verdict")));
	const char *function = stack_own_function(json_child(finding, "stack"));

	escape_print(out,
		     "<summary><span class=\"place\">%zu</span>"
		     "<span class=\"verdict %s\" title=\"%s\">%s</span>"
		     "<span class=\"sentence\">%s",
		     place, term.name, term.meaning, term.title, json_text(finding, "summary"));
	if (*function)
		escape_print(out, " <code>via&nbsp;%s</code>", function);
	fputs("</span><span class=\"tags\">", out);
	if (json_child(finding, "standing"))
		escape_print(out, "<span class=\"tag%s\">%s</span>",
			     finding_is_known(finding) ? "" : " strong",
			     json_text(finding, "standing"));
	if (json_child(finding, "lie"))
		escape_print(out, "<span class=\"tag\" title=\"%s\">a lie</span>",
			     realism_meaning(REALISM_LIE));
	if (json_child(finding, "replay") && !json_flag(finding, "confirmed"))
		fputs("<span class=\"tag\">unconfirmed</span>", out);
}

static void write_list(FILE *out, const struct inputs *inputs, const struct input *input)
{
	struct json_object *findings = json_child(input->summary, "findings");
	size_t count = json_count(findings), campaigns = inputs->campaigns.count, shown = 0;
	AUTO(partners_free) struct partners partners = { 0 };

	find_partners(inputs, input, &partners);
	/* The new ones, then the known. */
	for (size_t turn = 0; turn < 2 * count && shown <= MAX_LINES / campaigns; turn++) {
		size_t i = turn < count ? turn : turn - count;
		struct json_object *finding = json_at(findings, i);

		if (finding_is_known(finding) != (turn >= count))
			continue;
		if (shown == UNFOLDED)
			escape_print(out, "<details class=\"more\"><summary>%zu more</summary>\n",
				     count - shown);
		escape_print(out, "<details class=\"finding\" id=\"finding-%zu-%s\"%s>\n",
			     (size_t)(input - inputs->campaigns.items), json_text(finding, "id"),
			     !shown && campaigns == 1 && turn < count ? " open" : "");
		write_headline(out, finding, i + 1);
		write_sharing(out, inputs, &partners, i);
		fputs("</span></summary>\n", out);
		if (shown++ <= MAX_CARDS / campaigns)
			html_card(out, finding);
		else
			escape_print(out,
				     "<div class=\"card\"><a href=\"#trials\" data-finding=\"%s\">"
				     "Its trials</a></div>\n",
				     json_text(finding, "id"));
		fputs("</details>\n", out);
	}
	if (shown < count)
		escape_print(out, "<p>%zu more are listed by <code>sysfault report</code>.</p>\n",
			     count - shown);
	if (shown > UNFOLDED)
		fputs("</details>\n", out);
}

static void write_absent(FILE *out, const char *title, struct json_object *list)
{
	if (!json_count(list))
		return;
	escape_print(out, "<h4>%s</h4>\n<ul class=\"absent\">\n", title);
	for (size_t i = 0; i < json_count(list); i++)
		escape_print(out, "<li>%s</li>\n", json_text(json_at(list, i), "summary"));
	fputs("</ul>\n", out);
}

static void write_campaign(FILE *out, const struct inputs *inputs, const struct input *input)
{
	struct json_object *summary = input->summary;
	size_t count = json_count(json_child(summary, "findings"));

	escape_print(out, "<div data-campaign=\"%zu\">\n",
		     (size_t)(input - inputs->campaigns.items));
	if (inputs->campaigns.count > 1)
		escape_print(out, "<h3>%s</h3>\n", input->label);
	if (json_child(summary, "new"))
		escape_print(out,
			     "<p class=\"standing\"><b>%" PRIu64 " new</b>, %" PRIu64
			     " known, %zu fixed</p>\n",
			     json_number(summary, "new"), count - json_number(summary, "new"),
			     json_count(json_child(summary, "fixed")));
	if (count)
		write_list(out, inputs, input);
	else if (summary_tested(summary))
		escape_print(out,
			     "<p>None, in the %" PRIu64
			     " trial%s whose fault reached the program.</p>\n",
			     summary_tested(summary), plural(summary_tested(summary)));
	else
		fputs("<p>None, but no fault reached the program: nothing was tested.</p>\n", out);
	write_absent(out, "Fixed", json_child(summary, "fixed"));
	write_absent(out, "Known, and not looked for by this campaign",
		     json_child(summary, "unseen"));
	fputs("</div>\n", out);
}

void html_findings(FILE *out, const struct inputs *inputs)
{
	fputs("<section id=\"findings\"><h2>Findings <small>worst first</small></h2>\n", out);
	VEC_EACH(input, &inputs->campaigns)
		write_campaign(out, inputs, input);
	fputs("</section>\n", out);
}
