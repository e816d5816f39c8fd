#include "report/markdown.h"

#include "base/number.h"
#include "report/markdown_bug.h"
#include "report/markdown_summary.h"

/* A comment on GitHub may have 65,536 characters, and the summary of a step 1 MiB. */
#define MAX_DOCUMENT 64000

struct document {
	struct text text;
	size_t campaigns_left_out, reports_left_out;
};

static bool add_if_it_fits(struct document *document, const struct text *piece)
{
	if (document->text.length + piece->length > MAX_DOCUMENT)
		return false;
	text_add(&document->text, text_string(piece));
	return true;
}

/* Each campaign's table gets an equal share of a third of the document. */
static void add_summaries(struct document *document, const struct inputs *inputs)
{
	bool several = inputs->campaigns.count > 1;

	if (several)
		markdown_total(&document->text, inputs);
	VEC_EACH(input, &inputs->campaigns) {
		AUTO(text_free) struct text piece = { 0 };

		markdown_summary(&piece, &input->summary, several ? input->label : NULL,
				 MAX_DOCUMENT / 3 / inputs->campaigns.count);
		document->campaigns_left_out += !add_if_it_fits(document, &piece);
	}
}

static int add_bug_reports(struct document *document, const struct input *input, struct error *err)
{
	const struct summary *summary = &input->summary;
	AUTO(setup_free) struct setup setup = { 0 };

	if (summary_new_findings(summary) && setup_load(input, &setup, err) < 0)
		return -1;
	for (size_t i = 0; i < summary->findings.count; i++) {
		const struct summary_finding *finding = &summary->findings.items[i];
		AUTO(text_free) struct text piece = { 0 };

		if (finding->known)
			continue;
		if (document->reports_left_out) {
			document->reports_left_out++;
			continue;
		}
		text_format(&piece,
			    "<details>\n<summary>Bug report for finding %zu: %s</summary>\n\n",
			    i + 1, verdict_term(finding->best.verdict).title);
		markdown_bug_report(&piece, summary, &setup, finding);
		text_add(&piece, "\n</details>\n\n");
		document->reports_left_out += !add_if_it_fits(document, &piece);
	}
	return 0;
}

static int write_document(const struct inputs *inputs, struct document *document, struct error *err)
{
	add_summaries(document, inputs);
	VEC_EACH(input, &inputs->campaigns)
		if (add_bug_reports(document, input, err) < 0)
			return -1;
	if (document->campaigns_left_out)
		text_format(&document->text, "**%zu more campaign%s did not fit.**\n\n",
			    document->campaigns_left_out, plural(document->campaigns_left_out));
	if (document->reports_left_out)
		text_format(&document->text, "%zu more bug report%s did not fit. ",
			    document->reports_left_out, plural(document->reports_left_out));
	if (inputs_new_findings(inputs))
		text_add(&document->text,
			 "`sysfault report DIR --finding N` prints one bug report by itself.\n");
	return 0;
}

static bool is_chosen(const char *name, const struct summary_finding *finding, size_t number)
{
	uint64_t wanted = 0;

	return strcmp(name, "all") == 0 || strcasecmp(name, or_empty(finding->id)) == 0 ||
	       (parse_decimal(name + (*name == '#'), 1, SIZE_MAX, &wanted, &(struct error){ 0 }) ==
			0 &&
		wanted == number);
}

static int write_chosen(const struct input *input, const char *name, struct text *out,
			struct error *err)
{
	const struct summary *summary = &input->summary;
	AUTO(setup_free) struct setup setup = { 0 };

	if (setup_load(input, &setup, err) < 0)
		return -1;
	for (size_t i = 0; i < summary->findings.count; i++) {
		if (!is_chosen(name, &summary->findings.items[i], i + 1))
			continue;
		text_add(out, out->length ? "\n" : "");
		markdown_bug_report(out, summary, &setup, &summary->findings.items[i]);
	}
	if (out->length || strcmp(name, "all") == 0)
		return 0;
	error_fill(err, ENOENT, "--finding %s: %s has no such finding", name, input->path);
	return error_hint(err, "it has %zu; give a number from its report, a finding's id, or all",
			  summary->findings.count);
}

int markdown_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	struct document document = { 0 };
	int result = inputs->finding ? write_chosen(inputs->campaigns.items, inputs->finding,
						    &document.text, err)
				     : write_document(inputs, &document, err);

	if (result == 0)
		fputs(text_string(&document.text), out);
	text_free(&document.text);
	return result;
}
