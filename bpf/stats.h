/*
 * Statistics that need no event for each call: counts, samples of errors, and whether faulted calls
 * succeed again. Like match.h, this file is compiled into both engines.
 */
#pragma once

#include "match.h"
#include "stats_abi.h"

#define SF_EINTR 4
#define SF_EAGAIN 11
#define SF_ETIMEDOUT 110
#define SF_EINPROGRESS 115
#define SF_FIRST_RESTART_CODE 512
#define SF_LAST_ERRNO 4095

SF_INLINE __u16 *sf_thread_state(struct sf_stats *stats, __u32 tid)
{
	return &stats->threads[SF_BELOW(tid, SF_THREAD_SLOTS)];
}

SF_INLINE enum sf_result_class sf_classify_result(const struct sf_call_info *info, __s64 result)
{
	if (result >= 0 || result < -SF_LAST_ERRNO)
		return SF_RESULT_OK;
	/* EINTR too: a tracer's attach or detach shows as one, which the program never sees. */
	if (result == -SF_EAGAIN || result == -SF_EINTR || result == -SF_EINPROGRESS ||
	    result <= -SF_FIRST_RESTART_CODE ||
	    (result == -SF_ETIMEDOUT && info->traits & SF_TRAIT_TIMES_OUT))
		return SF_RESULT_WAIT;
	return SF_RESULT_ERROR;
}

SF_INLINE void sf_count_call(struct sf_stats *stats, __u32 core, __u32 index,
			     enum sf_result_class result_class)
{
	__u64 *counts = stats->counts[SF_BELOW(core, SF_STRIPES)][SF_BELOW(index, SF_MAX_CALLS)];

	__sync_fetch_and_add(&counts[SF_BELOW(result_class, SF_RESULT_CLASSES)], 1);
}

/* Counts the fault, and has the thread's next calls recorded. */
SF_INLINE void sf_stats_add_fault(struct sf_stats *stats, __u32 tid, __u32 index, __u32 rule)
{
	__u16 *thread = sf_thread_state(stats, tid);

	*thread = (*thread & SF_THREAD_IN_CALL) | SF_THREAD_FAULTED | SF_FOLLOW_CALLS;
	stats->health[SF_BELOW(rule, SF_MAX_RULES)] = SF_HEALTH_FAULTED;
	sf_count_call(stats, tid, index, SF_RESULT_FAULT);
}

/* Each pair of a call and an errno has a quota, so that a common error hides no rare one. */
SF_INLINE bool sf_may_sample(struct sf_stats *stats, __u32 index, __s64 result)
{
	__u8 *taken = &stats->samples[SF_BELOW(sf_mix(index << 12, result), SF_SAMPLE_KINDS)];

	if (*taken >= SF_SAMPLE_QUOTA)
		return false;
	++*taken;
	return true;
}

/*
 * Whether the call shows if a condition's effect is gone. Any other error than its own, such as
 * ENOENT, does not. The conditions of a peer have no errno, and concern only sockets.
 */
SF_INLINE bool sf_tells_of_condition(struct sf_program *program, const struct sf_rule *rule,
				     struct sf_call *call, enum sf_test test)
{
	if (test == SF_TEST_TRACER_ONLY)
		return !rule->result && sf_fd_kind(sf_info(program, call), call) == SF_FD_SOCKET;
	return sf_args_pass(test, call->args) && (!call->result || call->result == rule->result);
}

SF_GLOBAL int sf_update_binding_health(struct sf_program *program, struct sf_stats *stats,
				       struct sf_call *call, __u32 binding, __u32 result_class)
{
	if (!program || !stats || !call)
		return 0;
	__u64 at = SF_BELOW(binding, SF_MAX_BINDINGS);
	__u64 number = SF_BELOW(program->binding_rule[at], SF_MAX_RULES);
	__u8 *health = &stats->health[number];
	struct sf_rule *rule = &program->rules[number];

	if ((*health == SF_HEALTH_FAULTED || *health == SF_HEALTH_FAILING) &&
	    (!sf_is_condition(rule) ||
	     sf_tells_of_condition(program, rule, call, program->binding_test[at])) &&
	    sf_filters_match(program, rule, call))
		*health = result_class == SF_RESULT_OK ? SF_HEALTH_WORKING : SF_HEALTH_FAILING;
	return 0;
}

/*
 * Updates the health of each rule whose filters a call passes, after it returned with no fault.
 */
SF_INLINE void sf_update_health(struct sf_program *program, struct sf_stats *stats,
				struct sf_call *call, __s64 result, __u32 max)
{
	const struct sf_call_info *info = sf_info(program, call);
	enum sf_result_class result_class = sf_classify_result(info, result);

	call->result = result_class == SF_RESULT_OK ? 0 : result;
	for (__u32 i = 0; i < max && i < info->bindings; i++)
		sf_update_binding_health(program, stats, call, info->first_binding + i,
					 result_class);
}
