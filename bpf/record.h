/* The tracepoints: they arm a target at its exec, and record what it does. */
#pragma once

#include "events.h"

/* The program of the current task, if that is armed or was, and records any of `what`. */
SF_INLINE struct sf_program *recording(__u32 what, __u32 *lane)
{
	struct sf_program *program = current_program(lane);

	if (!program || program->header.state == SF_ARMED_AT_EXEC ||
	    !(program->header.record & what))
		return NULL;
	return program;
}

SEC("tp_btf/sys_enter")
int call_entered(__u64 *context)
{
	__u32 lane = 0;
	struct sf_program *program = recording(SF_RECORD_CALLS, &lane);

	if (!program)
		return 0;
	struct pt_regs *regs = (void *)context[0];
	struct sf_call call = { .index = call_index(bpf_get_current_task_btf(), regs) };

	if (call.index == NO_CALL)
		return 0;
	struct scratch *scratch = event_scratch(&program->header);

	if (!scratch)
		return 0;
	call_arguments(regs, &call);
	describe_call(program, &call, scratch);
	scratch->in_call = true;
	return 0;
}

SF_INLINE void finish_call(struct sf_program *program, __u32 lane, bool returned, __s64 result)
{
	struct scratch *scratch =
		bpf_task_storage_get(&scratches, bpf_get_current_task_btf(), 0, 0);

	if (!scratch || !scratch->in_call)
		return;
	struct sf_event *event = &scratch->event;

	scratch->in_call = false;
	event->type = SF_EVENT_CALL;
	event->returned = returned;
	event->result = event->call / SF_NUMBERS == SF_ABI_32 ? (__s32)result : result;
	event->duration_ns = bpf_ktime_get_ns() - event->time_ns;
	submit_event(&program->header, lane, event);
}

SEC("tp_btf/sys_exit")
int call_returned(__u64 *context)
{
	__u32 lane = 0;
	struct sf_program *program = recording(SF_RECORD_CALLS, &lane);

	if (program)
		finish_call(program, lane, true, (__s64)context[1]);
	return 0;
}

/* Reserved in the ring, since the scratch's event may hold the fork or exec that is under way. */
SF_INLINE void record_process(struct sf_program *program, __u32 lane, struct task_struct *task,
			      enum sf_event_type type, __s64 result, const char *path)
{
	if (!(program->header.record & SF_RECORD_PROCESSES))
		return;
	void *ring = bpf_map_lookup_elem(&rings, &lane);
	struct sf_event *event = ring ? bpf_ringbuf_reserve(ring, sizeof(*event), 0) : NULL;

	if (!event) {
		__sync_fetch_and_add(&program->header.gaps.lost, 1);
		return;
	}
	long length = bpf_probe_read_kernel_str(event->text, SF_TEXT_ROOM, path);

	event->type = type;
	event->time_ns = bpf_ktime_get_ns();
	event->result = result;
	event->text_length = length > 0 ? length - 1 : 0;
	name_task(event, &program->header, task);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

SEC("tp_btf/sched_process_exec")
int process_execed(__u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct linux_binprm *binary = (void *)context[2];
	__u32 lane = 0;
	struct sf_program *program = current_program(&lane);

	if (!program)
		return 0;
	if (program->header.state == SF_ARMED_AT_EXEC) {
		/* The first process still has the root and the PID namespace of the one that made
		 * it. */
		program->header.root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
		program->header.root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
		program->header.pid_level = task->thread_pid->level;
		program->header.state = SF_ARMED;
	}
	record_process(program, lane, task, SF_EVENT_EXEC, 0, binary->filename);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int process_forked(__u64 *context)
{
	struct task_struct *parent = (void *)context[0], *child = (void *)context[1];
	__u32 lane = 0;
	struct sf_program *program = recording(SF_RECORD_PROCESSES, &lane);

	if (program && child->pid == child->tgid)
		record_process(program, lane, child, SF_EVENT_START,
			       pid_at(parent->group_leader, program->header.pid_level), NULL);
	return 0;
}

/* Threads that end together may each see that none is left; user space drops the repeats. */
SEC("tp_btf/sched_process_exit")
int thread_ended(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct signal_struct *group = task->signal;
	__u32 lane = 0;
	struct sf_program *program = recording(SF_RECORD_CALLS | SF_RECORD_PROCESSES, &lane);

	if (!program)
		return 0;
	finish_call(program, lane, false, 0);
	if (group->live.counter == 0) {
		int of_group = group->group_exit_code, of_task = task->exit_code;

		record_process(program, lane, task->group_leader, SF_EVENT_EXIT,
			       group->flags & SIGNAL_GROUP_EXIT ? of_group : of_task, NULL);
	}
	return 0;
}

SEC("tp_btf/io_uring_create")
int ring_created(__u64 *context)
{
	__u32 lane = 0;
	struct sf_program *program = current_program(&lane);

	(void)context;
	if (program)
		__sync_fetch_and_add(&program->header.gaps.io_urings, 1);
	return 0;
}
