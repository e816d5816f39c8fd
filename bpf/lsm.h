/*
 * The lsm hook. The tracepoint at a call's entry decides, the first LSM hook that the call passes
 * denies it, and the tracepoint at its exit checks that the program got the errno. If a file name
 * is not in memory at the entry, the decision waits for the LSM hook: the kernel has read it by
 * then.
 */
#pragma once

#include "inject.h"
#include "names.h"

#define ECHILD 10
#define ESTALE 116

/*
 * When sysfault is killed its programs are detached one by one, and the exit tracepoint may never
 * close a decision. So a decision applies to one call only, and denies it once, unless the kernel
 * reacts to that errno by retrying.
 */
struct decision {
	__u64 call;  /* see fingerprint */
	__u32 error; /* 0 if there is none */
	__u32 rule, denied;
	__u32 waits; /* for a name; nothing is decided yet */
};

TASK_STORAGE(decisions, struct decision);

__u64 open_decisions = 0; /* while zero, a hook costs other tasks almost nothing */
bool lsm_is_active = false;

SF_INLINE struct decision *current_decision(void)
{
	if (!open_decisions)
		return NULL;
	struct decision *decision =
		bpf_task_storage_get(&decisions, bpf_get_current_task_btf(), 0, 0);

	return decision && (decision->error || decision->waits) ? decision : NULL;
}

SF_GLOBAL int fingerprint(__u64 *out)
{
	struct sf_call call = { 0 };

	if (!out || !read_entry(&call))
		return false;
	__u64 print = call.index;

#pragma unroll
	for (int i = 0; i < SF_ARGS; i++)
		print = print * 0x100000001b3ULL + call.args[i];
	*out = print;
	return true;
}

SF_INLINE void retract_fault(struct sf_program *program, __u32 rule)
{
	struct sf_rule_stats *counts = &program->rule_stats[SF_BELOW(rule, SF_MAX_RULES)];

	__sync_fetch_and_sub(&counts->fired, 1);
	__sync_fetch_and_add(&counts->missed, 1);
	/* A campaign then sees a fault that was due and did not fire, and retries with ptrace. */
	__sync_fetch_and_add(&counts->filtered, 1);
}

SF_INLINE void lsm_decide(struct sf_program *program)
{
	struct sf_call call = { 0 };

	if (!is_due(program, &call))
		return;
	struct decision *decision = STORAGE_OF(decisions, bpf_get_current_task_btf());

	if (!decision) {
		retract_fault(program, call.winner);
		return;
	}
	decision->error = -program->rules[SF_BELOW(call.winner, SF_MAX_RULES)].result;
	fingerprint(&decision->call);
	decision->rule = call.winner;
	decision->denied = false;
	__sync_fetch_and_add(&open_decisions, 1);
}

SF_INLINE void lsm_enter(struct sf_program *program)
{
	struct decision *decision = SF_USES(SF_FEATURE_NAMES) && lacks_name(program)
					    ? STORAGE_OF(decisions, bpf_get_current_task_btf())
					    : NULL;

	if (!decision) {
		lsm_decide(program);
		return;
	}
	decision->waits = true;
	fingerprint(&decision->call);
	__sync_fetch_and_add(&open_decisions, 1);
}

SF_INLINE void lsm_confirm(__s64 result)
{
	struct decision *decision = current_decision();
	struct sf_call call = { 0 };
	__u32 slot = 0;

	if (!decision)
		return;
	bool arrived = decision->denied && (__s32)result == -(__s32)decision->error;
	struct sf_program *program = current_program(&slot);

	bool waited = decision->waits;

	decision->error = decision->waits = 0;
	call.winner = (__s32)decision->rule;
	if (program && waited)
		__sync_fetch_and_add(&program->header.losses.unreadable, 1);
	else if (program && !arrived)
		retract_fault(program, decision->rule);
	else if (program && program->header.record & SF_RECORD_FAULTS && read_call(program, &call))
		record_fault(program, &call, slot);
	/* Last, since user space takes the counts as final once none is open. */
	__sync_fetch_and_sub(&open_decisions, 1);
}

SF_INLINE long deny(void)
{
	struct decision *decision = current_decision();
	__u64 call = 0;

	if (!decision || decision->waits || !fingerprint(&call) || call != decision->call ||
	    (decision->denied && decision->error != ESTALE && decision->error != ECHILD))
		return 0;
	decision->denied = true;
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

SF_INLINE long decide_late(void)
{
	struct decision *decision = current_decision();
	__u32 slot = 0;
	__u64 call = 0;

	if (!decision || !decision->waits || !fingerprint(&call) || call != decision->call)
		return 0;
	struct sf_program *program = current_program(&slot);

	if (!program || lacks_name(program))
		return 0;
	decision->waits = false;
	lsm_decide(program);
	__sync_fetch_and_sub(&open_decisions, 1);
	return deny();
}

/* Beside those below, at the hooks that calls with names pass. Loaded only for SF_FEATURE_NAMES. */
#define DECIDE_AT(hook)                                                                            \
	SEC("lsm/" #hook) long late_##hook(void)                                                   \
	{                                                                                          \
		return decide_late();                                                              \
	}

DECIDE_AT(file_alloc_security)
DECIDE_AT(inode_permission)
DECIDE_AT(inode_getattr)

/* These load and attach even where bpf is not among the active LSMs, and then never run. */
SEC("lsm/file_alloc_security")
long lsm_file_alloc_security(void)
{
	if (!lsm_is_active)
		lsm_is_active = true;
	return deny();
}

/* The table in ebpf/hook_lsm.c says which calls pass which of them. */
#define DENY_AT(hook)                                                                              \
	SEC("lsm/" #hook) long lsm_##hook(void)                                                    \
	{                                                                                          \
		return deny();                                                                     \
	}

DENY_AT(file_permission)
DENY_AT(file_ioctl)
DENY_AT(file_lock)
DENY_AT(file_mprotect)
DENY_AT(mmap_file)
DENY_AT(inode_permission)
DENY_AT(inode_getattr)
DENY_AT(task_alloc)
DENY_AT(socket_create)
DENY_AT(socket_bind)
DENY_AT(socket_listen)
DENY_AT(socket_accept)
DENY_AT(socket_connect)
DENY_AT(socket_sendmsg)
DENY_AT(socket_recvmsg)
DENY_AT(socket_getsockname)
DENY_AT(socket_getpeername)
DENY_AT(socket_getsockopt)
DENY_AT(socket_setsockopt)
DENY_AT(socket_shutdown)
