#include "crash/judge.h"

#include "crash/describe.h"
#include "crash/phases.h"
#include "crash/server_verdict.h"
#include "model/event.h"
#include "trial/data.h"
#include "trial/record.h"

static bool is_after_exit(const struct fault *fault)
{
	return strcmp(or_empty(fault->trigger.phase), PHASE_AFTER_EXIT) == 0;
}

static bool all_fired(const struct trial *trial)
{
	VEC_EACH(hits, &trial->run.details.hits)
		if (!hits->fired)
			return false;
	return true;
}

static void record_crash(struct trial *trial)
{
	const struct target *target = trial->env->target;
	const struct fault *fault = trial->faults.faults;
	const struct fault_hits *hits = trial->run.details.hits.items;
	const char *workload = target->workloads.items[trial->scenario->workload].name;
	const char *path = hits->path ? hits->path : fault->crash.path;
	struct trial_result *result = &trial->result;

	result->call.syscall = xstrdup(fault->crash.syscall   ? fault->crash.syscall
				       : is_after_exit(fault) ? "exit_group"
							      : CRASH_NO_CALL);
	result->call.rule = xstrdup(fault->crash.rule ? fault->crash.rule : fault_text(fault));
	result->call.path = path ? xstrdup(display_path(target, path)) : NULL;
	result->call.has_realism = true;
	result->call.realism = power_loss_is_likely(fault->crash.loss) && trial->faults.count == 1
				       ? REALISM_COMMON
				       : REALISM_RARE;
	result->exited &= is_after_exit(fault);
	result->workload = *workload ? xstrdup(workload) : NULL;
	result->engine = xstrdup("ptrace");
}

int crash_judge(struct trial *trial, struct error *err)
{
	struct trial_result *result = &trial->result;
	const struct run_stats *stats = &trial->run.stats;
	bool succeeded = stats->exited && target_succeeded(trial->env->target, stats->wait_status);

	record_crash(trial);
	if (!all_fired(trial) ||
	    !(result->is_server ? stats->recovery.ran : trial->run.data_tested)) {
		result->effect = xstrdup("never met the fault");
		return 0;
	}
	result->verdict = VERDICT_NO_CHANGE;
	result->effect = xstrdup("loses nothing");
	if ((result->is_server ? crash_judge_server(trial, err)
			       : trial_judge_data(trial,
						  succeeded && trial->faults.count == 1 &&
							  is_after_exit(trial->faults.faults),
						  err)) < 0)
		return -1;
	if (result->data.timeline.count)
		VEC_ADD(&result->data.timeline)->text = crash_phrase(result);
	record_stacks(&trial->run, NULL, result);
	if (!result->stack.frames.count && trial_result_is_finding(result))
		result->stack = backtrace_copy(trial_result_culprit(result));
	return 0;
}
