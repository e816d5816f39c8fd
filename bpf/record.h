/* The tracepoints: they arm a target at its exec, and record what it does. */
#pragma once

#include "lsm.h"

#define MAP_PRIVATE 0x02
#define MAP_ANONYMOUS 0x20

/* The program of the current task, if that is armed or was, and records any of `what`. */
SF_INLINE struct sf_program *recording(__u32 what, __u32 *slot)
{
	struct sf_program *program = current_program(slot);

	if (!program || program->header.state == SF_ARMED_AT_EXEC ||
	    !(program->header.record & what))
		return NULL;
	return program;
}

SF_INLINE void begin_call(struct sf_program *program)
{
	struct sf_stats *stats = stats_map_value();
	struct sf_call call = { 0 };

	if (!(program->header.record & SF_RECORD_CALLS)) {
		__u16 *thread = stats ? sf_thread_state(stats, current_tid()) : NULL;

		if (!thread || !(*thread & SF_FOLLOW_MASK) || *thread & SF_THREAD_FAULTED)
			return;
		--*thread;
		*thread |= SF_THREAD_IN_CALL;
	}
	struct scratch *scratch =
		read_call(program, &call) ? event_scratch(&program->header) : NULL;

	if (!scratch)
		return;
	describe_call(program, &call, scratch);
	scratch->in_call = true;
}

SEC("tp_btf/sys_enter")
int call_entered(__u64 *context)
{
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);

	(void)context;
	if (!program || program->header.state == SF_ARMED_AT_EXEC)
		return 0;
	follow_loader(program);
	if (records & (SF_RECORD_CALLS | SF_RECORD_STATS))
		begin_call(program);
	if (uses_lsm)
		lsm_enter(program);
	return 0;
}

SF_INLINE void finish_call(struct sf_program *program, __u32 slot, bool returned, __s64 result)
{
	struct scratch *scratch =
		bpf_task_storage_get(&scratches, bpf_get_current_task_btf(), 0, 0);

	if (!scratch || !scratch->in_call)
		return;
	struct sf_event *event = &scratch->event;

	scratch->in_call = false;
	event->type = SF_EVENT_CALL;
	event->returned = returned;
	event->result = event->call / SF_NUMBERS == SF_ABI_32 ? sf_result_32(result) : result;
	event->duration_ns = bpf_ktime_get_ns() - event->time_ns;
	submit_event(&program->header, slot, event);
}

/* Records the call that is returning, from its saved registers. */
SF_GLOBAL int record_returning(struct sf_program *program, __u32 slot, __u32 type, __s64 result)
{
	struct sf_call call = { 0 };

	if (!program || !read_call(program, &call))
		return 0;
	struct scratch *scratch = event_scratch(&program->header);

	if (!scratch)
		return 0;
	describe_call(program, &call, scratch);
	scratch->event.type = type;
	scratch->event.returned = true;
	scratch->event.result = result;
	submit_event(&program->header, slot, &scratch->event);
	return 0;
}

/* How a dynamic loader starts on a library: a private mapping of a file, from its first byte. */
SF_INLINE bool maps_file_start(const struct sf_call *call)
{
	return (call->args[3] & (MAP_PRIVATE | MAP_ANONYMOUS)) == MAP_PRIVATE && !call->args[5];
}

SF_INLINE void count_return(struct sf_program *program, struct sf_stats *stats, __u32 slot,
			    struct pt_regs *regs, __s64 result)
{
	struct sf_call call = { .index = call_index(bpf_get_current_task_btf(), regs) };

	if (is_i386(&call)) {
		result = sf_result_32(result);
		read_call(program, &call);
	}
	if (max_bindings) {
		__u16 *thread = sf_thread_state(stats, current_tid()), state = *thread;

		if (state & ~SF_FOLLOW_MASK)
			*thread = state & SF_FOLLOW_MASK;
		if (state & SF_THREAD_IN_CALL)
			finish_call(program, slot, true, result);
		if (state & SF_THREAD_FAULTED)
			return;
	}
	if (call.index == NO_CALL)
		return;
	const struct sf_call_info *info = sf_info(program, &call);
	enum sf_result_class result_class = sf_classify_result(info, result);

	sf_count_call(stats, bpf_get_smp_processor_id(), call.index, result_class);
	if (result_class == SF_RESULT_ERROR && sf_may_sample(stats, call.index, result))
		record_returning(program, slot, SF_EVENT_ERROR, result);
	if (!max_bindings)
		return;
	if (!is_i386(&call))
		call_arguments(regs, &call);
	if (info->bindings && result_class <= SF_RESULT_ERROR)
		sf_update_health(program, stats, &call, result, max_bindings);
	if (info->traits & SF_TRAIT_MAPS && result_class == SF_RESULT_OK && maps_file_start(&call))
		record_returning(program, slot, SF_EVENT_MAPPING, result);
}

SEC("tp_btf/sys_exit")
int call_returned(__u64 *context)
{
	struct pt_regs *regs = (void *)context[0];
	__s64 result = (__s64)context[1];
	__u32 slot = 0;

	if (uses_lsm)
		lsm_confirm(result);
	if (!(records & (SF_RECORD_CALLS | SF_RECORD_STATS)))
		return 0;
	struct sf_program *program = recording(SF_RECORD_CALLS | SF_RECORD_STATS, &slot);
	struct sf_stats *stats = stats_map_value();

	if (program && stats)
		count_return(program, stats, slot, regs, result);
	else if (program)
		finish_call(program, slot, true, result);
	return 0;
}

/* Reserved in the ring, since the scratch's event may hold the fork or exec that is under way. */
SF_INLINE void record_process(struct sf_program *program, __u32 slot, struct task_struct *task,
			      enum sf_event_type type, __s64 result, const char *path)
{
	if (!(program->header.record & SF_RECORD_PROCESSES))
		return;
	void *ring = bpf_map_lookup_elem(&rings, &slot);
	struct sf_event *event = ring ? bpf_ringbuf_reserve(ring, sizeof(*event), 0) : NULL;

	if (!event) {
		__sync_fetch_and_add(&program->header.losses.lost, 1);
		return;
	}
	long length = bpf_probe_read_kernel_str(event->text, SF_TEXT_SIZE, path);
	__u64 end = SF_BELOW(length > 0 ? length - 1 : 0, SF_TEXT_SIZE);

	event->type = type;
	event->time_ns = bpf_ktime_get_ns();
	event->result = result;
	event->text_length = end;
	event->data_length = 0;
	if (type == SF_EVENT_EXEC && records & SF_RECORD_STATS) {
		struct mm_struct *memory = task->mm;

		event->result = (__s64)memory->end_data;
		event->data_length = SF_DATA_SIZE;
		bpf_probe_read_kernel(&event->text[end], SF_DATA_SIZE, memory->saved_auxv);
	}
	fill_task_ids(event, &program->header, task);
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

SEC("tp_btf/sched_process_exec")
int process_execed(__u64 *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct linux_binprm *binary = (void *)context[2];
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);

	if (!program)
		return 0;
	if (program->header.state == SF_ARMED_AT_EXEC) {
		/* The first process still has its parent's root and PID namespace. */
		program->header.root_mount = (__u64)BPF_CORE_READ(task, fs, root.mnt);
		program->header.root_dentry = (__u64)BPF_CORE_READ(task, fs, root.dentry);
		program->header.pid_level = task->thread_pid->level;
		program->header.state = SF_ARMED;
	}
	if (SF_USES(SF_FEATURE_LOADER))
		begin_loader(task);
	record_process(program, slot, task, SF_EVENT_EXEC, 0, binary->interp);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int process_forked(__u64 *context)
{
	struct task_struct *parent = (void *)context[0], *child = (void *)context[1];
	__u32 slot = 0;
	struct sf_program *program = recording(SF_RECORD_PROCESSES, &slot);

	if (child->pid != child->tgid)
		return 0;
	if (task_filter == SF_FILTER_PID_TREE)
		set_in_pid_tree(child, current_program(&slot) != NULL);
	if (program)
		record_process(program, slot, child, SF_EVENT_START,
			       pid_at(parent->group_leader, program->header.pid_level), NULL);
	return 0;
}

/* Threads that end together may each see that none is left; user space drops the repeats. */
SEC("tp_btf/sched_process_exit")
int thread_ended(__u64 *context)
{
	struct task_struct *task = (void *)context[0];
	struct signal_struct *group = task->signal;
	__u32 slot = 0;
	struct sf_program *program = recording(SF_RECORD_CALLS | SF_RECORD_PROCESSES, &slot);

	if (!program)
		return 0;
	finish_call(program, slot, false, 0);
	if (group->live.counter == 0) {
		int of_group = group->group_exit_code, of_task = task->exit_code;

		record_process(program, slot, task->group_leader, SF_EVENT_EXIT,
			       group->flags & SIGNAL_GROUP_EXIT ? of_group : of_task, NULL);
	}
	return 0;
}

/* A raw tracepoint, unlike one with BTF, loads even where the kernel lacks it. */
SEC("raw_tp")
int ring_created(__u64 *context)
{
	__u32 slot = 0;
	struct sf_program *program = current_program(&slot);

	(void)context;
	if (program)
		__sync_fetch_and_add(&program->header.losses.io_urings, 1);
	return 0;
}
