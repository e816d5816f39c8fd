/* The current thread's system call, read from the registers that it entered the kernel with. */
#pragma once

#include "kernel.h"
#include "match.h"

#define NO_CALL SF_MAX_CALLS

SF_INLINE struct pt_regs *user_registers(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

#ifdef __TARGET_ARCH_x86

#define TS_COMPAT 0x0002
#define X32_BIT 0x40000000U
#define CODE_SEGMENT_32 0x23

/* Calls with no arguments share one entry between the ABIs, so the entry does not tell which. */
SF_INLINE __u32 call_index(struct task_struct *task, struct pt_regs *regs)
{
	__u32 number = regs->orig_ax, abi = SF_ABI_64;

	if (task->thread_info.status & TS_COMPAT) {
		abi = SF_ABI_32;
	} else if (number & X32_BIT) {
		abi = SF_ABI_X32;
		number &= ~X32_BIT;
	}
	return number < SF_NUMBERS ? SF_CALL_INDEX(abi, number) : NO_CALL;
}

SF_INLINE void call_arguments(struct pt_regs *regs, struct sf_call *call)
{
	__u64 *args = call->args;

	if (call->index / SF_NUMBERS == SF_ABI_32) {
		args[0] = (__u32)regs->bx, args[1] = (__u32)regs->cx, args[2] = (__u32)regs->dx;
		args[3] = (__u32)regs->si, args[4] = (__u32)regs->di, args[5] = (__u32)regs->bp;
		/*
		 * Keeps the compiler from merging the branches' loads, which CO-RE cannot follow.
		 */
		barrier();
	} else {
		args[0] = regs->di, args[1] = regs->si, args[2] = regs->dx;
		args[3] = regs->r10, args[4] = regs->r8, args[5] = regs->r9;
	}
}

SF_INLINE __u32 user_word_size(struct pt_regs *regs)
{
	__u16 segment = 0;

	bpf_probe_read_kernel(&segment, sizeof(segment), &regs->cs);
	return segment == CODE_SEGMENT_32 ? 4 : 8;
}

#define USER_PC(regs) ((regs)->ip)
#define USER_LINK(regs) 0
#define USER_FRAME(regs) ((regs)->bp)
#define THREAD_POINTER(task) ((task)->thread.fsbase)
#define USER_REGISTERS 21 /* words */

#else

#define TIF_32BIT 22

SF_INLINE __u32 call_index(struct task_struct *task, struct pt_regs *regs)
{
	__u32 number = regs->syscallno;

	return number < SF_NUMBERS && !(task->thread_info.flags >> TIF_32BIT & 1) ? number
										  : NO_CALL;
}

SF_INLINE void call_arguments(struct pt_regs *regs, struct sf_call *call)
{
	__u64 *args = call->args;

	args[0] = regs->orig_x0, args[1] = regs->regs[1], args[2] = regs->regs[2];
	args[3] = regs->regs[3], args[4] = regs->regs[4], args[5] = regs->regs[5];
}

SF_INLINE __u32 user_word_size(struct pt_regs *regs)
{
	(void)regs;
	return 8;
}

#define USER_PC(regs) ((regs)->pc)
#define USER_LINK(regs) ((regs)->regs[30])
#define USER_FRAME(regs) ((regs)->regs[29])
#define THREAD_POINTER(task) ((task)->thread.uw.tp_value)
#define USER_REGISTERS 34

#endif

SF_INLINE bool is_i386(const struct sf_call *call)
{
	return call->index / SF_NUMBERS == SF_ABI_32;
}

/* Turns an i386 call that carries another, as socketcall does, into that call. */
SF_GLOBAL int unpack_call(struct sf_program *program, struct sf_call *call)
{
	if (!program || !call)
		return 0;
	const struct sf_call_info *info = sf_info(program, call);
	__u32 selector = info->indirect_count > 1 ? (__u16)call->args[0] : 0;
	const struct sf_indirect *carried =
		&program->indirect[SF_BELOW(info->first_indirect + selector, SF_MAX_INDIRECT)];
	__u32 words[SF_ARGS] = { 0 };

	if (selector >= info->indirect_count || !carried->index)
		return 0;
#pragma unroll
	for (int i = 0; i < SF_ARGS; i++) {
		__u64 source = carried->sources[i];

		SF_OPAQUE(source);
		if (source < SF_ARGS)
			words[i] = call->args[source];
	}
	__u64 size = carried->words * sizeof(words[0]);

	SF_OPAQUE(size);
	if (size > sizeof(words) || bpf_probe_read_user(words, size, (void *)(__u64)words[0]))
		return 0;
#pragma unroll
	for (int i = 0; i < SF_ARGS; i++)
		call->args[i] = words[i];
	call->index = carried->index;
	return 0;
}

/* Fills in the current call as it entered the kernel. Returns false if it has no index. */
SF_INLINE bool read_entry(struct sf_call *call)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = user_registers(task);

	call->index = call_index(task, regs);
	if (call->index == NO_CALL)
		return false;
	call_arguments(regs, call);
	return true;
}

/* The same, as rules and events see it. */
SF_INLINE bool read_call(struct sf_program *program, struct sf_call *call)
{
	if (!read_entry(call))
		return false;
	if (is_i386(call))
		unpack_call(program, call);
	return true;
}
