/* The programs that fail calls. */
#pragma once

#include "events.h"

#define EINTR 4

SF_STEP int record_fault(struct sf_program *program, struct sf_call *call, __u32 lane)
{
	if (!program || !call)
		return 0;
	struct scratch *scratch = event_scratch(&program->header);

	if (!scratch)
		return 0;
	describe_call(program, call, scratch);
	scratch->event.type = SF_EVENT_FAULT;
	scratch->event.rule = call->winner;
	submit_event(&program->header, lane, &scratch->event);
	return 0;
}

/* Matches the current call. Returns the rule that fires, having recorded it and sent its signal. */
SF_INLINE const struct sf_rule *decide(void)
{
	__u32 lane = 0;
	struct sf_program *program = current_program(&lane);

	if (!program || program->header.state != SF_ARMED)
		return NULL;
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = user_registers(task);
	struct sf_call call = { .index = call_index(task, regs) };

	if (call.index == NO_CALL)
		return NULL;
	call_arguments(regs, &call);
	if (sf_match(program, &call, most_bindings) == SF_NO_RULE)
		return NULL;
	const struct sf_rule *rule = &program->rules[SF_BELOW(call.winner, SF_MAX_RULES)];

	if (program->header.record & SF_RECORD_FAULTS)
		record_fault(program, &call, lane);
	if (rule->signal)
		bpf_send_signal_thread(rule->signal);
	return rule;
}

SF_INLINE int override_call(struct pt_regs *context)
{
	const struct sf_rule *rule = decide();

	if (!rule)
		return 0;
	if (rule->flags & SF_RULE_RESULT)
		bpf_override_return(context, rule->result);
	else if (rule->signal ==
		 SIGKILL) /* The signal is only queued, and the call must not run. */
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
