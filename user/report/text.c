#include "report/text.h"

#include "base/quote.h"
#include "model/rule.h"
#include "report/glossary.h"
#include "report/inputs.h"
#include "report/known.h"
#include "report/summary.h"

#include <stdarg.h>
#include <sys/param.h>

#define SHOWN_LEFT_OUT 5
#define NAME_WIDTH 20
#define COUNT_WIDTH 17

/* One line, whose control characters are escaped. */
PRINTF(2) static void print_line(FILE *out, const char *format, ...)
{
	AUTO_FREE char *line = NULL;
	va_list args;

	va_start(args, format);
	xcheck(vasprintf(&line, format, args) < 0 ? NULL : line);
	va_end(args);

	AUTO_FREE char *printable = quote_string(line);

	fprintf(out, "%s\n", printable);
}

static void print_sites(FILE *out, struct json_object *summary)
{
	struct json_object *sites = json_child(summary, "sites");
	AUTO(strings_free) struct strings parts = { 0 };

	for (const struct term *state = site_terms(); state->name; state++)
		if (json_number(sites, state->name))
			strings_take(&parts,
				     xformat("%" PRIu64 " %s", json_number(sites, state->name),
					     state->title));

	AUTO_FREE char *line = strings_join(&parts, ", ");

	if (parts.count)
		fprintf(out, "%s: %s\n", summary_is_misconf(summary) ? "options" : "sites", line);
}

static void print_verdicts(FILE *out, struct json_object *summary)
{
	uint64_t trials = json_number(summary, "trials");
	const char *separator = ": ";

	fprintf(out, "%" PRIu64 " trial%s", trials, plural(trials));
	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		if (!summary_trials(summary, verdict_at(place)))
			continue;
		fprintf(out, "%s%" PRIu64 " %s", separator,
			summary_trials(summary, verdict_at(place)),
			verdict_name(verdict_at(place)));
		separator = ", ";
	}
	fputc('\n', out);
}

static void print_left_out(FILE *out, struct json_object *list)
{
	size_t count = json_count(list);

	if (count)
		fprintf(out, "left out: %zu trial%s that the named engine cannot carry out%s\n",
			count, plural(count),
			count > SHOWN_LEFT_OUT ? " (--format json lists them all)" : "");
	for (size_t i = 0; i < count && i < SHOWN_LEFT_OUT; i++) {
		AUTO_FREE char *rule = rule_display_text(json_text(json_at(list, i), "rule"));

		print_line(out, "   %s: %s", rule, json_text(json_at(list, i), "why"));
	}
}

static void print_absent(FILE *out, const char *title, struct json_object *list)
{
	if (json_count(list))
		fprintf(out, "\n%s:\n", title);
	for (size_t i = 0; i < json_count(list); i++)
		print_line(out, "   %s", json_text(json_at(list, i), "summary"));
}

/* The known findings get a line each, so that the new ones stand out. */
static void print_standing(FILE *out, struct json_object *summary)
{
	struct json_object *findings = json_child(summary, "findings");
	uint64_t fresh = json_number(summary, "new"), known = json_count(findings) - fresh;

	if (known)
		fputs("\nknown:\n", out);
	for (size_t i = 0; i < json_count(findings); i++)
		if (finding_is_known(json_at(findings, i)))
			print_line(out, "   %zu. %s", i + 1,
				   json_text(json_at(findings, i), "summary"));
	print_absent(out, "fixed", json_child(summary, "fixed"));
	print_absent(out, "known, and not looked for by this campaign",
		     json_child(summary, "unseen"));
	fprintf(out, "\n%" PRIu64 " new, %" PRIu64 " known, %zu fixed\n", fresh, known,
		json_count(json_child(summary, "fixed")));
}

static void print_findings(FILE *out, struct json_object *summary)
{
	struct json_object *findings = json_child(summary, "findings");
	size_t count = json_count(findings);

	if (count)
		fprintf(out, "%zu finding%s%s\n", count, plural(count),
			count > 1 ? ", worst first:" : ":");
	else if (summary_tested(summary))
		fputs("no findings\n", out);
	else
		fputs("no findings, but no fault fired either: nothing was tested\n", out);
	for (size_t i = 0; i < count; i++) {
		struct json_object *finding = json_at(findings, i);

		if (finding_is_known(finding))
			continue;
		AUTO_FREE char *details = text_report_details(finding);

		fputc('\n', out);
		print_line(out, "%zu. %s%s: %s", i + 1,
			   json_child(finding, "standing") ? "new " : "",
			   json_text(finding, "verdict"), json_text(finding, "summary"));
		fputs(details, out);
	}
	if (json_child(summary, "new"))
		print_standing(out, summary);
}

static void print_campaign(FILE *out, struct json_object *summary)
{
	if (json_flag(summary, "complete"))
		print_line(out, "campaign: %s", json_text(summary, "command"));
	else
		print_line(out, "campaign: %s (partial: %s)", json_text(summary, "command"),
			   json_text(summary, "partial"));
	print_sites(out, summary);
	print_verdicts(out, summary);
	print_left_out(out, json_child(summary, "left_out"));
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
			xformat("%" PRIu64 " %5.1f%%", summary_trials(input->summary, verdict),
				summary_percent(input->summary, verdict));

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
	for (size_t place = 0; place < VERDICT_COUNT; place++)
		if (inputs_have_verdict(inputs, verdict_at(place)))
			print_verdict_row(out, inputs, verdict_at(place));
	fprintf(out, "%-*s", NAME_WIDTH, "trials");
	VEC_EACH(input, &inputs->campaigns)
		fprintf(out, "%*" PRIu64, column_width(input),
			json_number(input->summary, "trials"));
	fprintf(out, "\n%-*s", NAME_WIDTH, "findings");
	VEC_EACH(input, &inputs->campaigns)
		fprintf(out, "%*zu", column_width(input),
			json_count(json_child(input->summary, "findings")));
	fputc('\n', out);
}

static void print_generation(FILE *out, struct json_object *tally)
{
	print_line(out, "errorloads: %s, by %s in mode %s", json_text(tally, "folder"),
		   json_text(tally, "model"), json_text(tally, "mode"));
	fprintf(out,
		"   %s requests: %s clean, %s out of range, %s empty, %s invalid, %s with no "
		"reply\n",
		json_text(tally, "requests"), json_text(tally, "clean"),
		json_text(tally, "out_of_range"), json_text(tally, "empty"),
		json_text(tally, "invalid"), json_text(tally, "no_reply"));
	fprintf(out, "   %s values, %s documented; %s tokens in, %s out",
		json_text(tally, "values"), json_text(tally, "documented"),
		json_text(tally, "input_tokens"), json_text(tally, "output_tokens"));
	if (json_child(tally, "cost_usd"))
		fprintf(out, "; USD %.4f", json_object_get_double(json_child(tally, "cost_usd")));
	fputc('\n', out);
}

int text_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	bool several = inputs->campaigns.count > 1;

	VEC_EACH(input, &inputs->campaigns) {
		if (several)
			print_line(out, "== %s", input->label);
		print_campaign(out, input->summary);
		if (several || json_count(inputs->generations))
			fputc('\n', out);
	}
	for (size_t i = 0; i < json_count(inputs->generations); i++)
		print_generation(out, json_at(inputs->generations, i));
	if (several)
		print_comparison(out, inputs);
	return 0;
}
