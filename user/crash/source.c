/* The source of trials that kill the target or cut its power. */
#include "base/clock.h"
#include "base/hash.h"
#include "crash/describe.h"
#include "crash/judge.h"
#include "crash/phases.h"
#include "crash/plan.h"
#include "crash/reproducer.h"
#include "crash/second_kills.h"
#include "crash/survey.h"
#include "trial/data.h"

extern const struct trial_source_ops crash_source;

static const struct trial_policy policy = {
	.golden_runs = GOLDEN_FIRST_RUNS,
	.golden_timeout_ns = 60 * SECOND,
	.confirm_scale = 3,
	.ptrace_only = true,
};

static bool wants_survey(const struct plan_options *options)
{
	return plan_has_kind(options, FAULT_KILL) || plan_has_kind(options, FAULT_POWER_CUT);
}

static int configure(UNUSED const struct golden_runs *golden, struct run_spec *spec,
		     UNUSED struct error *err)
{
	trial_configure_data(spec);
	/* A slow restart must not end the second kill, as it would a fault that has held it up. */
	spec->timeouts.disarm_after_ns = spec->timeouts.total_ns;
	return 0;
}

/* Unwinding costs a short command more than its run does, so it waits until there is a loss. */
static unsigned record(const struct trial *trial)
{
	return RECORD_FILES |
	       (target_is_server(trial->env->target) ? RECORD_FILE_STACKS : RECORD_FILE_DETAILS) |
	       (trial->faults.faults[0].crash.kills_recovery ? RECORD_RECOVERY_CUTS : 0);
}

/* A server that does not come back has one defect, wherever it was interrupted. */
static struct finding_keys finding_keys(const struct trial_result *result)
{
	uint64_t hash = hash_string(HASH_START, verdict_name(result->verdict));
	struct finding_keys keys = { .rank = 1000 + verdict_severity(result->verdict) * 100 +
					     (int)result->call.realism * 10 +
					     (result->fault_kind == FAULT_KILL) };

	if (verdict_is_about_data(result->verdict) || result->data.file)
		return data_finding_keys(result);
	finding_key_spell(keys.code,
			  hash_without_digits(hash_string(hash, or_empty(result->effect)),
					      or_empty(result->said)));
	return keys;
}

const struct trial_source_ops crash_source = {
	.name = CRASH_SOURCE,
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.policy = &policy,
	.describe = &crash_description,
	.shares_baseline = true,
	.wants_survey = wants_survey,
	.plan = crash_plan,
	.survey = crash_survey,
	.surveyed_fault = "kill or power cut",
	.default_phases = crash_phases,
	.configure = configure,
	.record = record,
	.check_golden = golden_check,
	.judge = crash_judge,
	.expand = crash_expand,
	.gather_evidence = crash_gather_evidence,
	.finding_keys = finding_keys,
};
