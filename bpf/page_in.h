/*
 * For the fmodret hook, programs that run just before it and bring a call's names into memory, as
 * the call itself is about to. They may sleep, so the kernel denies them the map of cgroups.
 */
#pragma once

#include "inject.h"
#include "names.h"

#define MAX_CGROUP_DEPTH 64

SF_GLOBAL int slot_of_cgroup(__u64 id)
{
	for (__u32 i = 0; i < slot_count; i++) {
		__u32 slot = i;
		struct sf_program *program = bpf_map_lookup_elem(&programs, &slot);

		if (program && program->cgroup_id == id)
			return (int)i;
	}
	return -1;
}

/* The slot of the current task, or -1. */
SF_GLOBAL int find_slot_by_id(void)
{
	if (task_filter == SF_FILTER_PID_TREE)
		return is_in_pid_tree(bpf_get_current_task_btf()) ? 0 : -1;
	for (int level = 0; level < MAX_CGROUP_DEPTH; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);
		int slot = id ? slot_of_cgroup(id) : -1;

		if (!id || slot >= 0)
			return slot;
	}
	return -1;
}

static __attribute__((noinline)) int page_in_names(void)
{
	int slot = find_slot_by_id();
	struct sf_program *program = bpf_map_lookup_elem(&programs, &slot);
	struct sf_call call = { 0 };
	char byte = 0;

	if (!program || !read_entry(&call) || !needs_names(program, &call))
		return 0;
#pragma unroll
	for (int arg = 0; arg < SF_ARGS; arg++) {
		/* A name lies in at most two pages. */
		if (is_absent_name(program, &call, arg) &&
		    bpf_copy_from_user(&byte, 1, (void *)call.args[arg]) == 0 &&
		    !is_name_in_memory(call.args[arg]))
			bpf_copy_from_user(&byte, 1,
					   (void *)((call.args[arg] | (PAGE_SIZE - 1)) + 1));
	}
	return 0;
}

#define PAGE_IN_SLOT(name)                                                                         \
	SEC("fentry.s") int name(void)                                                             \
	{                                                                                          \
		return page_in_names();                                                            \
	}

COPIES_160(PAGE_IN_SLOT, page_in_)
