#include "faults/source.h"

#include "base/clock.h"
#include "faults/corrections.h"
#include "faults/describe.h"
#include "faults/grouping.h"
#include "faults/judge.h"
#include "faults/no_fault.h"
#include "faults/plan.h"
#include "faults/reproducer.h"
#include "faults/second.h"
#include "faults/shrink.h"
#include "run/rerun_test.h"
#include "run/setup.h"
#include "trial/data.h"
#include "trial/profiling.h"

const struct trial_policy call_policy = {
	.golden_runs = GOLDEN_FIRST_RUNS,
	.golden_timeout_ns = 60 * SECOND,
	.confirm_scale = 3,
};

const struct phase *const *call_default_phases(const struct target *target)
{
	static const struct phase *const of_command[] = { &phase_set_up, &phase_command,
							  &phase_rerun_test, NULL };
	static const struct phase *const of_server[] = {
		&phase_set_up, &phase_start, &phase_workload, &phase_end_faults,
		&phase_check,  &phase_stop,  &phase_restart,  NULL,
	};

	return target_is_server(target) ? of_server : of_command;
}

int call_configure(UNUSED const struct golden_runs *golden, struct run_spec *spec,
		   UNUSED struct error *err)
{
	trial_configure_data(spec);
	if (spec->record & RECORD_CALLS && !spec->extension.codec)
		spec->extension = profiling_extension();
	return 0;
}

/* Rules need no sites. So with eBPF they need no ptrace, and can test a program that uses it. */
static bool wants_profile(const struct plan_options *options, enum engine_choice engine)
{
	return engine < ENGINE_EBPF || !options->faults || options->faults->values.count ||
	       plan_depth(options) > 1 || plan_has_kind(options, FAULT_CONDITION);
}

/* A sync that fails loses its pages, which only the log of file operations can bring about. */
static unsigned record(const struct trial *trial)
{
	if (call_refuses_unused_connection(trial))
		return RECORD_CALLS | RECORD_STACKS;
	/* The fault's stack tells in which test it fired. */
	if (trial->env->is_test_suite)
		return RECORD_FAULTS;
	return call_fails_syncs(trial) && trial->env->choice < ENGINE_EBPF ? RECORD_FILES : 0;
}

/* If the target never came back to the site, a longer fault would only repeat this trial. */
static void expand(const struct trial *trial, struct trial_specs *out)
{
	if (trial->spec->follow_up &&
	    trial->run.details.hits.items[0].matched > trial->faults.faults[0].call.last_call)
		*VEC_ADD(&out->list) = trial_spec_copy(trial->spec->follow_up);
}

/* Crashes and losses of data are grouped by where they happen, whichever fault led there. */
static bool needs_beginning(const struct trial *trial)
{
	const struct trial_result *result = &trial->result;

	return trial->spec->has_site && result->fault_kind == FAULT_CONDITION &&
	       !condition_info(fault_set_rule(&trial->faults, 0)->condition)->needs_delay &&
	       result->verdict != VERDICT_CRASH && !verdict_is_about_data(result->verdict) &&
	       result->hang != HANG_BLOCKED;
}

static int explore(struct trial *trial, struct trial_specs *out, struct error *err)
{
	const struct trial_result *result = &trial->result;

	/* Without a profile there is no telling which sites are new. */
	if (!trial->env->golden_sites.count)
		return 0;
	if (!trial_result_is_finding(result))
		return trial->spec->further_faults &&
				       trial->run.details.hits.items[trial->faults.count - 1].fired
			       ? second_faults_explore(trial, out, err)
			       : 0;
	if (result->call.in_order)
		return shrink_faults(trial, out, err);
	return needs_beginning(trial) ? shrink_condition(trial, err) : 0;
}

const struct trial_source_ops call_source = {
	.name = CALL_SOURCE,
	.campaign_kind = CAMPAIGN_SYSCALLS,
	.policy = &call_policy,
	.describe = &call_description,
	.wants_profile = wants_profile,
	.add_needs = call_plan_needs,
	.plan = call_plan,
	.explain_no_fault = call_explain_no_fault,
	.shares_baseline = true,
	.default_phases = call_default_phases,
	.configure = call_configure,
	.record = record,
	.check_golden = golden_check,
	.judge = call_judge,
	.expand = expand,
	.explore = explore,
	.gather_evidence = call_gather_evidence,
	.finding_keys = call_finding_keys,
};
