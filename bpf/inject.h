/* The programs that fail calls. */
#pragma once

#include "events.h"
#include "start.h"

#define EINTR 4

SF_GLOBAL int record_fault(struct sf_program *program, struct sf_call *call, __u32 slot)
{
	if (!program || !call)
		return 0;
	struct scratch *scratch = event_scratch(&program->header);

	if (!scratch)
		return 0;
	describe_call(program, call, scratch);
	scratch->event.type = SF_EVENT_FAULT;
	scratch->event.rule = call->winner;

	struct sf_stats *stats = stats_map_value();

	if (stats) {
		sf_stats_add_fault(stats, current_tid(), call->index, call->winner);
		if (stats->stacks < SF_STACK_QUOTA) {
			stats->stacks++;
			if (submit_with_stack(&scratch->event, slot))
				return 0;
		}
	}
	submit_event(&program->header, slot, &scratch->event);
	return 0;
}

/* Fills in the current call, and returns whether a rule fires on it. */
SF_INLINE bool is_due(struct sf_program *program, struct sf_call *call)
{
	return program->header.state == SF_ARMED && read_call(program, call) &&
	       sf_info(program, call)->bindings && !is_container_runtime() &&
	       faults_have_started(program) && sf_match(program, call, max_bindings) != SF_NO_RULE;
}

/*
 * Matches the current call. Returns the rule that fires, having recorded it, sent its signal and
 * set `result`.
 */
SF_INLINE const struct sf_rule *decide(__s64 *result)
{
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);
	struct sf_call call = { 0 };

	if (!program || !is_due(program, &call))
		return NULL;
	const struct sf_rule *rule = &program->rules[SF_BELOW(call.winner, SF_MAX_RULES)];

	if (program->header.record & SF_RECORD_FAULTS)
		record_fault(program, &call, slot);
	if (rule->signal)
		bpf_send_signal_thread(rule->signal);
	*result = call.result ? call.result : rule->result;
	return rule;
}

SF_INLINE int override_call(struct pt_regs *context)
{
	__s64 result = 0;
	const struct sf_rule *rule = decide(&result);

	if (!rule)
		return 0;
	if (rule->flags & SF_RULE_RESULT)
		bpf_override_return(context, result);
	/* The signal is only queued, and the call must not run. */
	else if (rule->signal == SIGKILL)
		bpf_override_return(context, -EINTR);
	return 0;
}

/* Attached to the entry of each call that a rule names. */
SEC("kprobe")
int override_one(struct pt_regs *context)
{
	return override_call(context);
}

/* The same for many entries at once: slower for each call, far quicker to attach and detach. */
SEC("kprobe.multi")
int override_many(struct pt_regs *context)
{
	return override_call(context);
}

/* The result to return in place of running the call; 0 lets the call run. */
static __attribute__((noinline)) long modified_result(void)
{
	__s64 result = 0;
	const struct sf_rule *rule = decide(&result);

	if (!rule)
		return 0;
	if (rule->flags & SF_RULE_RESULT)
		return result;
	return rule->signal == SIGKILL ? -EINTR : 0;
}

/* A fmod_ret program is loaded for one function, so the loader needs many copies. */
#define SLOT(name)                                                                                 \
	SEC("fmod_ret") long name(void)                                                            \
	{                                                                                          \
		return modified_result();                                                          \
	}
#define COPIES_4(of, name) of(name##0) of(name##1) of(name##2) of(name##3)
#define COPIES_16(of, name)                                                                        \
	COPIES_4(of, name##0) COPIES_4(of, name##1) COPIES_4(of, name##2) COPIES_4(of, name##3)
#define COPIES_64(of, name)                                                                        \
	COPIES_16(of, name##0) COPIES_16(of, name##1) COPIES_16(of, name##2) COPIES_16(of, name##3)
#define COPIES_160(of, name)                                                                       \
	COPIES_64(of, name##0)                                                                     \
	COPIES_64(of, name##1) COPIES_16(of, name##20) COPIES_16(of, name##21)

COPIES_160(SLOT, fmodret_)
