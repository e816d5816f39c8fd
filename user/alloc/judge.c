#include "alloc/judge.h"

#include "alloc/describe.h"
#include "alloc/fault.h"
#include "alloc/shim_file.h"
#include "base/hash.h"
#include "faults/grouping.h"
#include "faults/verdict.h"
#include "trial/data.h"
#include "trial/record.h"

static void record_fault(struct trial *trial)
{
	const struct alloc_fault *fault = &trial->faults.faults[0].alloc;
	const char *workload = trial->env->target->workloads.items[trial->scenario->workload].name;
	struct trial_result *result = &trial->result;

	result->call.syscall = xstrdup(fault->function);
	result->call.rule = xstrdup(fault->text);
	result->call.process = copy_or_null(trial->run.details.hits.items[0].process);
	/* It takes a limit on memory, or a kernel that is told not to overcommit. */
	result->call.has_realism = true;
	result->call.realism = REALISM_RARE;
	result->workload = *workload ? xstrdup(workload) : NULL;
	result->engine = xstrdup(trial->use_ebpf && !fault->patched ? "ebpf" : "ptrace");
}

int alloc_judge(struct trial *trial, struct error *err)
{
	const struct judge_input input = trial_judge_input(trial);
	struct trial_result *result = &trial->result;
	const struct process_exit *crashed = call_verdict(&input, result);

	/* The golden runs may all have come within one second. If so, one more shows the clock. */
	if (result->verdict == VERDICT_SILENT_CORRUPTION && !result->is_server) {
		if (scenario_add_golden(trial->scenario, err) < 0)
			return -1;
		crashed = call_verdict(&input, result);
		result->warned = result->verdict == VERDICT_SILENT_CORRUPTION && result->said;
	}
	if (trial_judge_data(trial, false, err) < 0)
		return -1;
	record_fault(trial);
	if (result->data.timeline.count)
		VEC_ADD(&result->data.timeline)->text = alloc_phrase(result);
	record_stacks(&trial->run, crashed, result);
	backtrace_drop_shim(&result->stack);
	backtrace_drop_shim(&result->crash_stack);
	backtrace_drop_shim(&result->hang_stack);
	return 0;
}

/*
 * A crash and a loss of data name their own place in the code. Of any other harm, the allocation
 * that fails may be one of many under a single caller that ignores the error, so trials with the
 * same evidence belong together. Where a lasting fault begins says nothing about its culprit.
 */
struct finding_keys alloc_finding_keys(const struct trial_result *result)
{
	struct finding_keys keys = call_finding_keys(result);
	uint64_t harm = hash_string(hash_string(HASH_START, "alloc"), or_empty(result->effect));

	if (verdict_is_about_data(result->verdict) ||
	    backtrace_libc_depth(&result->crash_stack) < result->crash_stack.frames.count)
		return keys;
	finding_key_spell(keys.file, hash_without_digits(harm, or_empty(result->evidence)));
	if (alloc_fault_timing(result->call.rule).lasting)
		memcpy(keys.code, keys.file, sizeof(keys.code));
	return keys;
}
