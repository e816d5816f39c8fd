/* Putting events into a lane's ring buffer. */
#pragma once

#include "host.h"

/* User space also looks at the ring unasked, so most events need wake nobody. */
#define WAKE_AT_BYTES (64 << 10)

/* The task's number in the PID namespace at `level`, or in its own if that is further out. */
SF_INLINE __u32 pid_at(struct task_struct *task, __u32 level)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 deepest = BPF_CORE_READ(pid, level);
	struct upid *upid = (void *)((__u64)pid + bpf_core_field_offset(struct pid, numbers) +
				     (__u64)(level < deepest ? level : deepest) *
					     bpf_core_type_size(struct upid));

	return BPF_CORE_READ(upid, nr);
}

SF_INLINE void name_task(struct sf_event *event, const struct sf_header *header,
			 struct task_struct *task)
{
	event->pid = pid_at(task->group_leader, header->pid_level);
	event->tid = pid_at(task, header->pid_level);
	event->inner_pid = pid_at(task->group_leader, ~0U);
	event->inner_tid = pid_at(task, ~0U);
	bpf_probe_read_kernel_str(event->comm, sizeof(event->comm), task->comm);
}

/* The current thread's scratch, or NULL once the event has been counted as lost. */
SF_INLINE struct scratch *event_scratch(struct sf_header *header)
{
	struct scratch *scratch = STORAGE_OF(scratches, bpf_get_current_task_btf());

	if (!scratch)
		__sync_fetch_and_add(&header->gaps.lost, 1);
	return scratch;
}

/* Fills the scratch's event with the current call. */
SF_STEP int describe_call(struct sf_program *program, struct sf_call *call, struct scratch *scratch)
{
	if (!program || !call || !scratch)
		return 0;
	struct sf_event *event = &scratch->event;

	event->time_ns = bpf_ktime_get_ns();
	event->duration_ns = 0;
	event->call = call->index;
	event->fd_kind = sf_fd_kind(sf_info(program, call), call);
	__builtin_memcpy(event->args, call->args, sizeof(event->args));
	name_task(event, &program->header, bpf_get_current_task_btf());
	return spell_path(program, call, scratch);
}

SF_INLINE void submit(struct sf_header *header, __u32 lane, void *event, __u64 size)
{
	void *ring = bpf_map_lookup_elem(&rings, &lane);

	if (!ring)
		return;
	bool wake = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >= WAKE_AT_BYTES;

	if (bpf_ringbuf_output(ring, event, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&header->gaps.lost, 1);
}

SF_INLINE void submit_event(struct sf_header *header, __u32 lane, struct sf_event *event)
{
	__u64 size = __builtin_offsetof(struct sf_event, text) + event->text_length;

	SF_OPAQUE(size);
	if (size <= sizeof(*event))
		submit(header, lane, event, size);
}
