#include "report/junit.h"

#include "report/escape.h"
#include "report/text_trial.h"

/* The counts come before the cases, so the cases are written to memory first. */
struct suite {
	FILE *out;
	const char *target;
	bool durable;
	size_t tests, failures, errors, skipped;
};

static void open_case(struct suite *suite, const char *group, const char *name)
{
	escape_print(suite->out, "    <testcase classname=\"%s.%s\" name=\"%s\">", suite->target,
		     group, name);
	suite->tests++;
}

/* `skipped` is the reason for skipping the case, or NULL. */
static void close_case(struct suite *suite, const char *skipped)
{
	if (skipped)
		escape_print(suite->out, "<skipped message=\"%s\"/>", skipped);
	suite->skipped += skipped != NULL;
	fputs("</testcase>\n", suite->out);
}

static void write_finding(struct suite *suite, const struct summary_finding *finding)
{
	AUTO_FREE char *details = text_report_details(finding);

	open_case(suite, "findings", finding->sentence);
	if (finding->known) {
		close_case(suite, "a known finding");
		return;
	}
	escape_print(suite->out, "<failure type=\"%s\" message=\"%s\">",
		     verdict_name(finding->best.verdict), finding->sentence);
	escape_lines(suite->out, details);
	fputs("</failure>", suite->out);
	suite->failures++;
	close_case(suite, NULL);
}

static void write_error(struct suite *suite, const struct unrun_trial *trial)
{
	AUTO_FREE char *fault = rule_display_text(trial->fault);
	AUTO_FREE char *name = xformat("trial %" PRIu64 ": %s", trial->id, fault);

	open_case(suite, "errors", name);
	escape_print(suite->out, "<error message=\"%s\"/>", trial->reason);
	suite->errors++;
	close_case(suite, NULL);
}

static void write_absent(struct suite *suite, const struct known_list *list, const char *skipped)
{
	VEC_EACH(entry, &list->entries) {
		open_case(suite, "findings", entry->sentence);
		close_case(suite, skipped);
	}
}

/* A call or option with no finding is a test that passed, if any fault reached it. */
static void write_subject(struct suite *suite, const char *group, const char *name,
			  const struct tally *tally)
{
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (verdict_is_finding(verdict, suite->durable) && tally->verdicts[verdict])
			return;
	if (!tally_trials(tally) && !tally->sites[SITE_NOT_REACHED])
		return;
	open_case(suite, group, name);
	close_case(suite, tally_tested(tally) ? NULL : "no fault reached it");
}

static void write_cases(struct suite *suite, const struct summary *summary)
{
	AUTO_FREE char *group = xformat("%ss", summary->terms->subject);

	open_case(suite, "campaign", "ran to its end");
	if (!summary->partial) {
		close_case(suite, NULL);
	} else {
		AUTO_FREE char *why = xformat("partial: %s", summary->partial);

		close_case(suite, why);
	}
	VEC_EACH(finding, &summary->findings)
		write_finding(suite, finding);
	VEC_EACH(trial, &summary->errors.list)
		write_error(suite, trial);
	write_absent(suite, &summary->fixed, NULL);
	write_absent(suite, &summary->unseen, "a known finding, not looked for");
	VEC_EACH(entry, &summary->coverage)
		write_subject(suite, group, entry->subject, &entry->tally);
}

static void write_suite(FILE *out, const struct input *input)
{
	AUTO_FREE char *cases = NULL;
	size_t length = 0;
	struct suite suite = { .out = xcheck(open_memstream(&cases, &length)),
			       .target = input->summary.target,
			       .durable = input->summary.durable };

	write_cases(&suite, &input->summary);
	xcheck(fclose(suite.out) == 0 ? cases : NULL);
	escape_print(out,
		     "  <testsuite name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
		     " skipped=\"%zu\">\n",
		     input->label, suite.tests, suite.failures, suite.errors, suite.skipped);
	fprintf(out, "%s  </testsuite>\n", cases);
}

int junit_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"sysfault\">\n", out);
	VEC_EACH(input, &inputs->campaigns)
		write_suite(out, input);
	fputs("</testsuites>\n", out);
	return 0;
}
