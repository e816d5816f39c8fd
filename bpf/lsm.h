/*
 * The lsm hook. The tracepoint at a call's entry decides, the first LSM hook that the call passes
 * refuses it, and the tracepoint at its exit checks that the program got the errno.
 */
#pragma once

#include "inject.h"

#define ECHILD 10
#define ESTALE 116

/*
 * When sysfault is killed its programs go one by one, and no exit may come to close a decision. So
 * it holds for one call only, and for one refusal, unless the kernel answers that by trying again.
 */
struct decision {
	__u64 call;  /* see fingerprint */
	__u32 error; /* 0 if there is none */
	__u32 rule, refused;
};

TASK_STORAGE(decisions, struct decision);

__u64 open_decisions = 0; /* while there is none, a hook costs other tasks next to nothing */
bool lsm_is_active = false;

SF_INLINE struct decision *current_decision(void)
{
	if (!open_decisions)
		return NULL;
	struct decision *decision =
		bpf_task_storage_get(&decisions, bpf_get_current_task_btf(), 0, 0);

	return decision && decision->error ? decision : NULL;
}

SF_INLINE __u64 fingerprint(const struct sf_call *call)
{
	__u64 print = call->index;

#pragma unroll
	for (int i = 0; i < SF_ARGS; i++)
		print = print * 0x100000001b3ULL + call->args[i];
	return print;
}

SF_INLINE void take_back(struct sf_program *program, __u32 rule)
{
	struct sf_rule_stats *tally = &program->rule_stats[SF_BELOW(rule, SF_MAX_RULES)];

	__sync_fetch_and_sub(&tally->fired, 1);
	__sync_fetch_and_add(&tally->missed, 1);
	/* So that a campaign sees a fault that was due and did not come, and asks ptrace. */
	__sync_fetch_and_add(&tally->filtered, 1);
}

SF_INLINE void lsm_decide(struct sf_program *program)
{
	struct sf_call call = { 0 };

	if (!is_due(program, &call))
		return;
	struct decision *decision = STORAGE_OF(decisions, bpf_get_current_task_btf());

	if (!decision) {
		take_back(program, call.winner);
		return;
	}
	decision->error = -program->rules[SF_BELOW(call.winner, SF_MAX_RULES)].result;
	decision->call = fingerprint(&call);
	decision->rule = call.winner;
	decision->refused = false;
	__sync_fetch_and_add(&open_decisions, 1);
}

SF_INLINE void lsm_confirm(__s64 result)
{
	struct decision *decision = current_decision();
	struct sf_call call = { 0 };
	__u32 slot = 0;

	if (!decision)
		return;
	bool arrived = decision->refused && (__s32)result == -(__s32)decision->error;
	struct sf_program *program = current_program(&slot);

	decision->error = 0;
	call.winner = (__s32)decision->rule;
	if (program && !arrived)
		take_back(program, decision->rule);
	else if (program && program->header.record & SF_RECORD_FAULTS && read_call(&call))
		record_fault(program, &call, slot);
	/* Last, since user space takes the counts as final once none is open. */
	__sync_fetch_and_sub(&open_decisions, 1);
}

SF_INLINE long refuse(void)
{
	struct decision *decision = current_decision();
	struct sf_call call = { 0 };

	if (!decision || !read_call(&call) || fingerprint(&call) != decision->call ||
	    (decision->refused && decision->error != ESTALE && decision->error != ECHILD))
		return 0;
	decision->refused = true;
	/* Bounded after the negation, which the verifier cannot follow. */
	long result = -(long)decision->error;

	SF_OPAQUE(result);
	if (result < -SF_LAST_ERRNO)
		return 0;
	SF_OPAQUE(result);
	if (result > 0)
		return 0;
	SF_OPAQUE(result);
	return result;
}

/* These load and attach even where bpf is not among the active LSMs, and then never run. */
SEC("lsm/file_alloc_security")
long lsm_file_alloc_security(void)
{
	if (!lsm_is_active)
		lsm_is_active = true;
	return refuse();
}

/* The table in ebpf/hook_lsm.c says which calls pass which of them. */
#define REFUSE_AT(hook)                                                                            \
	SEC("lsm/" #hook) long lsm_##hook(void)                                                    \
	{                                                                                          \
		return refuse();                                                                   \
	}

REFUSE_AT(file_permission)
REFUSE_AT(file_ioctl)
REFUSE_AT(file_lock)
REFUSE_AT(file_mprotect)
REFUSE_AT(mmap_file)
REFUSE_AT(inode_permission)
REFUSE_AT(inode_getattr)
REFUSE_AT(task_alloc)
REFUSE_AT(socket_create)
REFUSE_AT(socket_bind)
REFUSE_AT(socket_listen)
REFUSE_AT(socket_accept)
REFUSE_AT(socket_connect)
REFUSE_AT(socket_sendmsg)
REFUSE_AT(socket_recvmsg)
REFUSE_AT(socket_getsockname)
REFUSE_AT(socket_getpeername)
REFUSE_AT(socket_getsockopt)
REFUSE_AT(socket_setsockopt)
REFUSE_AT(socket_shutdown)
