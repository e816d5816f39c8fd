#include "alloc/judge.h"

#include "alloc/describe.h"
#include "alloc/fault.h"
#include "alloc/last_words.h"
#include "alloc/run.h"
#include "alloc/shim_file.h"
#include "base/hash.h"
#include "faults/grouping.h"
#include "faults/judge.h"
#include "faults/source_place.h"
#include "faults/test_suite.h"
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

/* Following every write is slow, so only a run that needs that is repeated with it. */
static int judge_crash_after_report(struct trial *trial, struct error *err)
{
	const struct backtrace *report = alloc_report_stack(&trial->run);
	const struct run_options with_report = { .extended = true,
						 .on_ptrace = true,
						 .record = RECORD_CALLS };
	struct trial_result *result = &trial->result;

	if (!report)
		return trial_run_once(trial, with_report, err);
	if (!crashed_while_reporting(&result->stack, report, &result->crash_stack))
		return 0;
	free(result->effect);
	result->verdict = VERDICT_ABORTED;
	result->effect = xstrdup("says that memory is out, and dies during that report");
	return 0;
}

int alloc_judge(struct trial *trial, struct error *err)
{
	struct trial_result *result = &trial->result;
	const struct process_exit *crashed;

	if (call_judge_outcome(trial, &crashed, err) < 0)
		return -1;
	if (trial_judge_data(trial, false, err) < 0)
		return -1;
	record_fault(trial);
	if (result->data.timeline.count)
		VEC_ADD(&result->data.timeline)->text = alloc_phrase(result);
	record_stacks(&trial->run, crashed, result);
	backtrace_drop_shim(&result->stack);
	backtrace_drop_shim(&result->crash_stack);
	backtrace_drop_shim(&result->hang_stack);
	judge_in_test_suite(trial);
	const struct judge_input input = trial_judge_input(trial);

	if (result->verdict == VERDICT_CRASH && said_out_of_memory(&input))
		return judge_crash_after_report(trial, err);
	return 0;
}

static bool has_own_frame(const struct backtrace *stack)
{
	return backtrace_libc_depth(stack) < stack->frames.count;
}

/*
 * A crash and a loss of data have the keys that they have under any fault. One unchecked pointer
 * may also reach one line by many paths. Of any other harm, the allocation may be one of many under
 * a caller that ignores the error, so trials with the same evidence belong together. Where a
 * lasting fault begins says nothing about its culprit, so those that spoil one output are one.
 */
struct finding_keys alloc_finding_keys(const struct trial_result *result)
{
	struct finding_keys keys = call_finding_keys(result);
	uint64_t harm = hash_string(hash_string(HASH_START, "alloc"), or_empty(result->effect));
	const struct backtrace *made = &result->stack, *used = &result->crash_stack;

	if (verdict_is_about_data(result->verdict))
		return keys;
	if (!used->frames.count && source_place(made))
		return keys;
	if (has_own_frame(used)) {
		if (has_own_frame(made))
			finding_key_spell(keys.file,
					  hash_own_frames(hash_own_frames(harm, made, 1), used, 1));
		return keys;
	}
	finding_key_spell(keys.file, hash_memory_evidence(result));
	if (!alloc_fault_timing(result->call.rule).lasting)
		return keys;
	if (result->verdict == VERDICT_SILENT_CORRUPTION)
		finding_key_spell(keys.code, hash_effect(result));
	else
		memcpy(keys.code, keys.file, sizeof(keys.code));
	return keys;
}
