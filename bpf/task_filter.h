/* Which tasks belong to the target, and their ids in sysfault's PID namespace. */
#pragma once

#include "maps.h"

struct sf_self self = { 0 };

SF_INLINE struct upid *upid_at(struct pid *pid, __u64 level)
{
	return (void *)((__u64)pid + bpf_core_field_offset(struct pid, numbers) +
			level * bpf_core_type_size(struct upid));
}

/* The task's number in the PID namespace at `level`, or in its own if that is further out. */
SF_INLINE __u32 pid_at(struct task_struct *task, __u32 level)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	__u32 deepest = BPF_CORE_READ(pid, level);
	struct upid *upid = upid_at(pid, level < deepest ? level : deepest);

	return BPF_CORE_READ(upid, nr);
}

/* The task's number in sysfault's PID namespace; 0 if it has none. */
SF_INLINE __u32 visible_pid(struct task_struct *task)
{
	if (!self.pid_level)
		return task->pid;
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, self.pid_level);

	if (BPF_CORE_READ(pid, level) < self.pid_level ||
	    (__u64)BPF_CORE_READ(upid, ns) != self.pid_namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}

SF_INLINE __u32 current_tid(void)
{
	return visible_pid(bpf_get_current_task_btf());
}

/* Never attached: sysfault has the kernel run it once, in sysfault's own context. */
SEC("raw_tp")
int record_self(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct upid *upid = upid_at(BPF_CORE_READ(task, thread_pid), task->thread_pid->level);

	self.pid_level = task->thread_pid->level;
	self.pid_namespace = (__u64)BPF_CORE_READ(upid, ns);
	self.kernel_pid = task->tgid;
	return 0;
}

SF_INLINE bool is_in_pid_tree(struct task_struct *task)
{
	__u32 pid = visible_pid(task->group_leader), key = pid / 64;
	__u64 *word = bpf_map_lookup_elem(&pid_tree, &key);

	return pid && word && *word >> (pid % 64) & 1;
}

/* Called for every new process, so that a reused pid does not inherit membership. */
SF_INLINE void set_in_pid_tree(struct task_struct *process, bool member)
{
	__u32 pid = visible_pid(process), key = pid / 64;
	__u64 *word = bpf_map_lookup_elem(&pid_tree, &key), bit = 1ULL << (pid % 64);

	if (word && member)
		__sync_fetch_and_or(word, bit);
	else if (word && *word & bit)
		__sync_fetch_and_and(word, ~bit);
}

SF_INLINE bool is_in_slot(__u32 slot)
{
	if (task_filter == SF_FILTER_PID_TREE ? !is_in_pid_tree(bpf_get_current_task_btf())
					      : bpf_current_task_under_cgroup(&cgroups, slot) != 1)
		return false;
	return task_filter == SF_FILTER_OWN_CGROUP ||
	       bpf_get_current_pid_tgid() >> 32 != self.kernel_pid;
}

/* The program that applies to the current task, if any. Sets `slot`. */
SF_INLINE struct sf_program *current_program(__u32 *slot)
{
	for (__u32 i = 0; i < slot_count; i++) {
		if (is_in_slot(i)) {
			*slot = i;
			return bpf_map_lookup_elem(&programs, slot);
		}
	}
	return NULL;
}

SF_INLINE bool is_container_runtime(void)
{
	if (task_filter == SF_FILTER_OWN_CGROUP)
		return false;
	const char *name = bpf_get_current_task_btf()->comm;

#pragma unroll
	for (__u32 i = 0; i < sizeof(SF_RUNTIME_NAME) - 1; i++)
		if (name[i] != SF_RUNTIME_NAME[i])
			return false;
	return true;
}
