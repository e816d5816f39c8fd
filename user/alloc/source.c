/* The source of trials in which malloc and its like fail. */
#include "faults/source.h"
#include "alloc/describe.h"
#include "alloc/judge.h"
#include "alloc/plan.h"
#include "alloc/run.h"
#include "alloc/survey.h"

extern const struct trial_source_ops alloc_source;

static bool wants_survey(const struct plan_options *options)
{
	/* An allocation has no file, so -P leaves it out unless it is asked for. */
	return plan_has_kind(options, FAULT_ALLOC) && (!options->paths.count || options->kinds);
}

/* Golden runs get the shim too, so that a program which can see it behaves the same in all. */
static int configure(const struct golden_runs *golden, struct run_spec *spec, struct error *err)
{
	alloc_run_configure(spec);
	return call_configure(golden, spec, err);
}

/*
 * If the process allocated nothing more, a lasting fault would only repeat this trial. It is worth
 * trying on a command's way out, where files are cleaned up, but not on a server's or in an abort.
 */
static void expand(const struct trial *trial, struct trial_specs *out)
{
	const struct fault_hits *hits = trial->run.details.hits.items;
	enum verdict verdict = trial->result.verdict;
	bool gave_up = verdict == VERDICT_ABORTED ||
		       (verdict == VERDICT_ERROR_EXIT && trial->result.is_server);

	if (trial->spec->follow_up && hits->matched > hits->fired && !gave_up &&
	    !trial_result_is_finding(&trial->result))
		*VEC_ADD(&out->list) = trial_spec_copy(trial->spec->follow_up);
}

const struct trial_source_ops alloc_source = {
	.name = ALLOC_SOURCE,
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.policy = &call_policy,
	.describe = &alloc_description,
	.wants_survey = wants_survey,
	.plan = alloc_plan,
	.survey = alloc_survey,
	.surveyed_fault = "allocation failure",
	.default_phases = call_default_phases,
	.configure = configure,
	.check_golden = golden_check,
	.judge = alloc_judge,
	.expand = expand,
	.gather_evidence = trial_add_missing_stacks,
	.finding_keys = alloc_finding_keys,
};
