#include "report/junit.h"

#include "report/escape.h"
#include "report/glossary.h"
#include "report/known.h"
#include "report/summary.h"
#include "report/text.h"

/* The counts come before the cases, so the cases are written to memory first. */
struct suite {
	FILE *out;
	const char *target;
	size_t tests, failures, skipped;
};

static void open_case(struct suite *suite, const char *group, const char *name)
{
	escape_print(suite->out, "    <testcase classname=\"%s.%s\" name=\"%s\">", suite->target,
		     group, name);
	suite->tests++;
}

/* It passes if there is no reason to skip it. */
static void close_case(struct suite *suite, const char *skipped)
{
	if (skipped)
		escape_print(suite->out, "<skipped message=\"%s\"/>", skipped);
	suite->skipped += skipped != NULL;
	fputs("</testcase>\n", suite->out);
}

static void write_finding(struct suite *suite, struct json_object *finding)
{
	AUTO_FREE char *details = text_report_details(finding);

	open_case(suite, "findings", json_text(finding, "summary"));
	if (finding_is_known(finding)) {
		close_case(suite, "a known finding");
		return;
	}
	escape_print(suite->out, "<failure type=\"%s\" message=\"%s\">",
		     json_text(finding, "verdict"), json_text(finding, "summary"));
	escape_lines(suite->out, details);
	fputs("</failure>", suite->out);
	suite->failures++;
	close_case(suite, NULL);
}

static void write_absent(struct suite *suite, struct json_object *findings, const char *skipped)
{
	for (size_t i = 0; i < json_count(findings); i++) {
		open_case(suite, "findings", json_text(json_at(findings, i), "summary"));
		close_case(suite, skipped);
	}
}

/* A call or option with no finding is a test that passed, if any fault reached it. */
static void write_subject(struct suite *suite, const char *group, const char *name,
			  struct json_object *tally)
{
	bool was_planned = json_child(tally, "verdicts") ||
			   json_number(json_child(tally, "sites"), "not_reached");

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (verdict_severity(verdict) && summary_trials(tally, verdict))
			return;
	if (!was_planned)
		return;
	open_case(suite, group, name);
	close_case(suite, summary_tested(tally) ? NULL : "no fault reached it");
}

static void write_cases(struct suite *suite, struct json_object *summary)
{
	struct json_object *findings = json_child(summary, "findings");

	open_case(suite, "campaign", "ran to its end");
	if (json_flag(summary, "complete")) {
		close_case(suite, NULL);
	} else {
		AUTO_FREE char *why = xformat("partial: %s", json_text(summary, "partial"));

		close_case(suite, why);
	}
	for (size_t i = 0; i < json_count(findings); i++)
		write_finding(suite, json_at(findings, i));
	write_absent(suite, json_child(summary, "fixed"), NULL);
	write_absent(suite, json_child(summary, "unseen"), "a known finding, not looked for");
	json_object_object_foreach(json_child(summary, "coverage"), name, tally)
		write_subject(suite, summary_is_misconf(summary) ? "options" : "calls", name,
			      tally);
}

static void write_suite(FILE *out, const struct input *input)
{
	AUTO_FREE char *cases = NULL;
	size_t length = 0;
	struct suite suite = { .out = xcheck(open_memstream(&cases, &length)),
			       .target = json_text(input->summary, "target") };

	write_cases(&suite, input->summary);
	xcheck(fclose(suite.out) == 0 ? cases : NULL);
	escape_print(out,
		     "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"0\""
		     " skipped=\"%zu\">\n",
		     input->label, suite.tests, suite.failures, suite.skipped);
	fprintf(out, "%s  </testsuite>\n", cases);
}

int junit_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"sysfault\">\n", out);
	VEC_EACH(input, &inputs->campaigns)
		write_suite(out, input);
	fputs("</testsuites>\n", out);
	return 0;
}
