#include "report/experiment_formats.h"
#include "report/junit_suite.h"

static void write_phase(struct junit_suite *suite, const struct experiment_report *report,
			const struct phase_report *phase)
{
	const struct phase_result *result = phase->result;
	AUTO_FREE char *reasons = strings_join(&result->reasons, "; ");
	AUTO(text_free) struct text details = { 0 };

	junit_open_case(suite, "phases", result->name);
	if (!phase_went_wrong(phase)) {
		junit_close_case(suite, result->state == PHASE_PASSED
						? NULL
						: "the experiment had been aborted");
		return;
	}
	experiment_phase_text(&details, report, phase);
	junit_fail(suite, phase_state_text(phase), *reasons ? reasons : phase_state_text(phase),
		   text_string(&details));
}

/* This case fails whenever the experiment does and no phase says so. */
static void write_ending(struct junit_suite *suite, const struct experiment_report *report)
{
	const struct experiment_result *result = report->result;

	junit_open_case(suite, "experiment", "ran to its end");
	if (result->aborted || (!result->passed && !suite->failures))
		junit_fail(suite, result->aborted ? "aborted" : "failed",
			   result->abort_reason ? result->abort_reason : report->verdict,
			   report->verdict);
	else
		junit_close_case(suite, NULL);
}

void experiment_junit(const struct experiment_report *report, FILE *out)
{
	struct junit_suite suite;

	junit_suite_open(&suite, report->result->name);
	VEC_EACH(phase, &report->phases)
		write_phase(&suite, report, phase);
	write_ending(&suite, report);
	fputs(JUNIT_START, out);
	junit_suite_write(&suite, report->result->name, out);
	fputs(JUNIT_END, out);
}
