#include "report/junit.h"

#include "base/hash.h"
#include "report/escape.h"
#include "report/text_trial.h"

/* The counts come before the cases, so the cases are written to memory first. */
struct suite {
	FILE *out;
	const char *class;
	bool durable;
	struct map uses; /* from the hash of a group and a name to the number of such cases */
	size_t tests, failures, errors, skipped;
};

/* GitLab keeps only one of the cases that share a class and a name. */
static void open_case(struct suite *suite, const char *group, const char *name)
{
	uint64_t key = hash_string(hash_string(HASH_START, group), name);
	size_t use = map_count_up(&suite->uses, key);

	escape_print(suite->out, "    <testcase classname=\"%s.%s\" name=\"%s", suite->class, group,
		     name);
	if (use > 1)
		fprintf(suite->out, " (%zu)", use);
	fputs("\">", suite->out);
	suite->tests++;
}

/* A finding's sentence varies with the fault that ranks first, and with temporary names. */
static void open_finding(struct suite *suite, const struct signature *signature)
{
	AUTO_FREE char *name = signature_name(signature);

	open_case(suite, "findings", name);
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

	open_finding(suite, &finding->signature);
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
		open_finding(suite, &entry->signature);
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
	if (summary_tested_nothing(summary)) {
		fputs("<error message=\"no fault fired, so nothing was tested\"/>", suite->out);
		suite->errors++;
		close_case(suite, NULL);
	} else if (!summary->partial) {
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

/* The target's name, and the input's label too if an earlier input has that target. */
static char *class_of(const struct inputs *inputs, const struct input *input)
{
	for (const struct input *other = inputs->campaigns.items; other < input; other++)
		if (strcmp(other->summary.target, input->summary.target) == 0)
			return xformat("%s.%s", input->summary.target, input->label);
	return xstrdup(input->summary.target);
}

static void write_suite(FILE *out, const struct inputs *inputs, const struct input *input)
{
	AUTO_FREE char *class = class_of(inputs, input);
	AUTO_FREE char *cases = NULL;
	size_t length = 0;
	struct suite suite = { .out = xcheck(open_memstream(&cases, &length)),
			       .class = class,
			       .durable = input->summary.durable };

	write_cases(&suite, &input->summary);
	map_free(&suite.uses, NULL);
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
		write_suite(out, inputs, input);
	fputs("</testsuites>\n", out);
	return 0;
}
