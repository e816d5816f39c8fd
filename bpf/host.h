/* The sf_host_ functions of call.h, inside the kernel. */
#pragma once

#include "paths.h"
#include "registers.h"

#define FEW_BINDINGS 16

/*
 * Most runs have a few bindings, and then no thread pays for the large table. The counts of
 * scope=process are stored with the first thread of the process.
 */
struct few_counts {
	__u64 of[FEW_BINDINGS];
};

struct many_counts {
	__u64 of[SF_MAX_BINDINGS];
};

TASK_STORAGE(few_counts, struct few_counts);
TASK_STORAGE(many_counts, struct many_counts);

static __always_inline __u64 sf_host_count(struct sf_call *call, __u32 binding, enum sf_scope scope)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u64 *count = NULL;

	(void)call;
	if (scope == SF_SCOPE_PROCESS)
		task = task->group_leader;
	if (binding < FEW_BINDINGS) {
		struct few_counts *few = STORAGE_OF(few_counts, task);

		if (!few)
			return 0;
		count = &few->of[SF_BELOW(binding, FEW_BINDINGS)];
	} else {
		struct many_counts *many = STORAGE_OF(many_counts, task);

		if (!many)
			return 0;
		count = &many->of[SF_BELOW(binding, SF_MAX_BINDINGS)];
	}
	return scope == SF_SCOPE_THREAD ? ++*count : __sync_fetch_and_add(count, 1) + 1;
}

static __always_inline bool sf_host_paths(struct sf_program *program, struct sf_call *call)
{
	struct scratch *scratch = STORAGE_OF(scratches, bpf_get_current_task_btf());

	if (!scratch)
		return false;
	scratch->unreadable = false;
	for (__u32 arg = 0; arg < SF_ARGS; arg++)
		if (!SF_USES(SF_FEATURE_CONDITIONS) || !(call->ignored_args >> arg & 1))
			mark_paths(program, call, scratch, arg);
	return !scratch->unreadable;
}

static __always_inline enum sf_fd_kind sf_host_fd_kind(struct sf_call *call, int fd)
{
	struct file *file = file_of(fd);

	(void)call;
	if (!file)
		return SF_FD_NONE;
	switch (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) {
	case S_IFREG:
		return SF_FD_FILE;
	case S_IFSOCK:
		return SF_FD_SOCKET;
	case S_IFIFO:
		return SF_FD_PIPE;
	default:
		return SF_FD_OTHER;
	}
}

static __always_inline int sf_host_socket(struct sf_call *call, int fd, struct sf_socket *out)
{
	struct sf_sockaddr *peer = &out->ends[SF_END_PEER], *local = &out->ends[SF_END_LOCAL];
	struct file *file = file_of(fd);

	(void)call;
	if (!file || (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) != S_IFSOCK)
		return 0;
	struct socket *socket = BPF_CORE_READ(file, private_data);
	struct inet_sock *inet = (void *)BPF_CORE_READ(socket, sk);
	__u16 family = BPF_CORE_READ(inet, sk.__sk_common.skc_family);

	if (family == SF_AF_INET) {
		peer->ipv4 = BPF_CORE_READ(inet, sk.__sk_common.skc_daddr);
		local->ipv4 = BPF_CORE_READ(inet, sk.__sk_common.skc_rcv_saddr);
	} else if (family == SF_AF_INET6 &&
		   bpf_core_field_exists(inet->sk.__sk_common.skc_v6_daddr)) {
		BPF_CORE_READ_INTO(&peer->ipv6, inet, sk.__sk_common.skc_v6_daddr);
		BPF_CORE_READ_INTO(&local->ipv6, inet, sk.__sk_common.skc_v6_rcv_saddr);
	} else {
		return 0;
	}
	/* Not skc_num, which a reset clears. */
	local->port = BPF_CORE_READ(inet, inet_sport);
	local->family = family;
	peer->port = BPF_CORE_READ(inet, sk.__sk_common.skc_dport);
	peer->family = peer->port ? family : 0;
	return 1;
}

static __always_inline bool sf_host_read(struct sf_call *call, __u64 address, void *out, __u32 size)
{
	(void)call;
	return bpf_probe_read_user(out, size, (void *)address) == 0;
}

static __always_inline void sf_host_comm(struct sf_call *call, __u64 comm[2])
{
	(void)call;
	bpf_probe_read_kernel_str(comm, 2 * sizeof(comm[0]), bpf_get_current_task_btf()->comm);
}

static __always_inline __u64 sf_host_word(struct sf_call *call, __u32 place)
{
	struct pt_regs *regs = user_registers(bpf_get_current_task_btf());
	__u64 word = 0;

	(void)call;
	if (place < SF_PLACE_STACK) {
		__u64 pc = USER_PC(regs), link = USER_LINK(regs);

		/*
		 * Otherwise clang merges these loads with that of `word`, which the verifier
		 * rejects.
		 */
		barrier_var(pc);
		barrier_var(link);
		return place == SF_PLACE_PC ? pc : link;
	}
	__u64 size = user_word_size(regs);

	bpf_probe_read_user(&word, size, (void *)(regs->sp + (place - SF_PLACE_STACK) * size));
	return word;
}

/* Rules that need these two are never given to this engine. */
static __always_inline bool sf_host_is_at_site(struct sf_call *call, __u64 id)
{
	(void)call;
	(void)id;
	return false;
}

static __always_inline __u64 sf_host_length(struct sf_call *call)
{
	(void)call;
	return 0;
}
