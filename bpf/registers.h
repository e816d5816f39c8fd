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

#define USER_PC(regs) ((regs)->ip)
#define USER_LINK(regs) 0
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

#define USER_PC(regs) ((regs)->pc)
#define USER_LINK(regs) ((regs)->regs[30])
#define USER_REGISTERS 34

#endif
