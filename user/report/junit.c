#include "report/junit.h"

#include "report/junit_suite.h"
#include "report/text_trial.h"

/* A finding's sentence varies with the fault that ranks first, and with temporary names. */
static void open_finding(struct junit_suite *suite, const struct signature *signature)
{
	AUTO_FREE char *name = signature_name(signature);

	junit_open_case(suite, "findings", name);
}

static void write_finding(struct junit_suite *suite, const struct summary_finding *finding)
{
	AUTO_FREE char *details = text_report_details(finding);

	open_finding(suite, &finding->signature);
	if (finding->known) {
		junit_close_case(suite, "a known finding");
		return;
	}
	junit_fail(suite, verdict_name(finding->best.verdict), finding->sentence, details);
}

static void write_error(struct junit_suite *suite, const struct unrun_trial *trial)
{
	AUTO_FREE char *fault = rule_display_text(trial->fault);
	AUTO_FREE char *name = xformat("trial %" PRIu64 ": %s", trial->id, fault);

	junit_open_case(suite, "errors", name);
	junit_error(suite, trial->reason);
}

static void write_absent(struct junit_suite *suite, const struct known_list *list,
			 const char *skipped)
{
	VEC_EACH(entry, &list->entries) {
		open_finding(suite, &entry->signature);
		junit_close_case(suite, skipped);
	}
}

/* A call or option with no finding is a test that passed, if any fault reached it. */
static void write_subject(struct junit_suite *suite, const char *group, const char *name,
			  const struct tally *tally, bool durable)
{
	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (verdict_is_finding(verdict, durable) && tally->verdicts[verdict])
			return;
	if (!tally_trials(tally) && !tally->sites[SITE_NOT_REACHED])
		return;
	junit_open_case(suite, group, name);
	junit_close_case(suite, tally_tested(tally) ? NULL : "no fault reached it");
}

static void write_cases(struct junit_suite *suite, const struct summary *summary)
{
	AUTO_FREE char *group = xformat("%ss", summary->terms->subject);

	junit_open_case(suite, "campaign", "ran to its end");
	if (summary_tested_nothing(summary)) {
		junit_error(suite, "no fault fired, so nothing was tested");
	} else if (!summary->partial) {
		junit_close_case(suite, NULL);
	} else {
		AUTO_FREE char *why = xformat("partial: %s", summary->partial);

		junit_close_case(suite, why);
	}
	VEC_EACH(finding, &summary->findings)
		write_finding(suite, finding);
	VEC_EACH(trial, &summary->errors.list)
		write_error(suite, trial);
	write_absent(suite, &summary->fixed, NULL);
	write_absent(suite, &summary->unseen, "a known finding, not looked for");
	VEC_EACH(entry, &summary->coverage)
		write_subject(suite, group, entry->subject, &entry->tally, summary->durable);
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
	struct junit_suite suite;

	junit_suite_open(&suite, class);
	write_cases(&suite, &input->summary);
	junit_suite_write(&suite, input->label, out);
}

int junit_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	fputs(JUNIT_START, out);
	VEC_EACH(input, &inputs->campaigns)
		write_suite(out, inputs, input);
	fputs(JUNIT_END, out);
	return 0;
}
