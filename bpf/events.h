/* Writes events to a slot's ring buffer. */
#pragma once

#include "conditions.h"
#include "python.h"
#include "task_filter.h"

/* User space also polls the ring, so most events need no wakeup. */
#define WAKEUP_THRESHOLD (64 << 10)

SF_INLINE void fill_task_ids(struct sf_event *event, const struct sf_header *header,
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
		__sync_fetch_and_add(&header->losses.lost, 1);
	return scratch;
}

SF_GLOBAL int append_data(struct sf_event *event, __u64 address, __u64 length)
{
	if (!event)
		return 0;
	__u64 have = event->data_length, at = event->text_length + have;

	if (length > SF_DATA_SIZE - have)
		length = SF_DATA_SIZE - have;
	SF_OPAQUE(at);
	SF_OPAQUE(length);
	if (at <= sizeof(event->text) - SF_DATA_SIZE && length <= SF_DATA_SIZE &&
	    bpf_probe_read_user(&event->text[at], length, (void *)address) == 0)
		event->data_length += length;
	return 0;
}

SF_INLINE void copy_data(const struct sf_call_info *info, const struct sf_call *call,
			 struct sf_event *event)
{
	event->data_length = 0;
	if (info->data == SF_DATA_BYTES)
		append_data(event, call->args[1], call->args[2]);
	if (info->data == SF_DATA_ADDRESS)
		append_data(event, call->args[1], (__u32)call->args[2]);
	for (__u32 i = 0; info->data == SF_DATA_VECTOR && i < 4 && i < call->args[2]; i++) {
		__u64 piece[2] = { 0 };

		if (!is_i386(call)) {
			bpf_probe_read_user(piece, 16, (void *)(call->args[1] + i * 16));
			append_data(event, piece[0], piece[1]);
		} else {
			bpf_probe_read_user(piece, 8, (void *)(call->args[1] + i * 8));
			append_data(event, (__u32)piece[0], piece[0] >> 32);
		}
	}
}

/* Fills the scratch's event with the current call. */
SF_GLOBAL int describe_call(struct sf_program *program, struct sf_call *call,
			    struct scratch *scratch)
{
	if (!program || !call || !scratch)
		return 0;
	struct sf_event *event = &scratch->event;

	event->time_ns = bpf_ktime_get_ns();
	event->duration_ns = 0;
	event->call = call->index;
	event->fd_kind = sf_fd_kind(sf_info(program, call), call);
	__builtin_memcpy(event->args, call->args, sizeof(event->args));
	fill_task_ids(event, &program->header, bpf_get_current_task_btf());
	copy_path(program, call, scratch);
	copy_data(sf_info(program, call), call, event);
	return 0;
}

SF_INLINE void submit(struct sf_header *header, __u32 slot, void *event, __u64 size)
{
	void *ring = bpf_map_lookup_elem(&rings, &slot);

	if (!ring)
		return;
	bool wake = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >= WAKEUP_THRESHOLD;

	if (bpf_ringbuf_output(ring, event, size, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&header->losses.lost, 1);
}

SF_INLINE void submit_event(struct sf_header *header, __u32 slot, struct sf_event *event)
{
	__u64 size =
		__builtin_offsetof(struct sf_event, text) + event->text_length + event->data_length;

	SF_OPAQUE(size);
	if (size <= sizeof(*event))
		submit(header, slot, event, size);
}

/*
 * Returns whether there was room. Wakes the reader, so that it can still read the process's maps.
 */
SF_GLOBAL int submit_with_stack(struct sf_event *event, __u32 slot)
{
	void *ring = bpf_map_lookup_elem(&rings, &slot);

	if (!event || !ring)
		return false;
	struct sf_stacked_event *out = bpf_ringbuf_reserve(ring, sizeof(*out), 0);
	struct pt_regs *regs = user_registers(bpf_get_current_task_btf());
	__u64 bottom = regs->sp & -(__u64)SF_STACK_STEP;

	if (!out)
		return false;
	bpf_probe_read_kernel(&out->event, sizeof(*event), event);
	bpf_probe_read_kernel(out->registers, USER_REGISTERS * sizeof(__u64), regs);
	/* A page that was never touched cannot be read, and comes out as zeros. */
#pragma unroll
	for (__u32 at = 0; at < sizeof(out->stack); at += SF_STACK_STEP)
		bpf_probe_read_user(&out->stack[at], SF_STACK_STEP, (void *)(bottom + at));
	copy_python_stack(&out->python);
	bpf_ringbuf_submit(out, BPF_RB_FORCE_WAKEUP);
	return true;
}
