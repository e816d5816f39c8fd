/* The settings and maps that all programs share. */
#pragma once

#include "kernel.h"
#include "stats.h"

/* Set before loading. */
const volatile __u32 slot_count = 1; /* concurrent targets, each with its own rules */
const volatile __u32 max_bindings = 0;
const volatile __u32 task_filter = SF_FILTER_OWN_CGROUP;
const volatile __u32 records = 0; /* every flag that a run may use */
const volatile bool uses_lsm = false;

/* Mapped into user space: a bpf() call would make kprobe programs skip calls silently. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct sf_program));
} programs SEC(".maps");

/* The cgroup of each slot. The kernel's membership test needs neither a path nor a level. */
struct {
	__uint(type, BPF_MAP_TYPE_CGROUP_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u32);
} cgroups SEC(".maps");

/* These two are made tiny when they are not needed. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__uint(value_size, sizeof(struct sf_stats));
} call_stats SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, SF_PID_LIMIT / 64);
	__type(key, __u32);
	__type(value, __u64); /* a bit for each pid of sysfault's namespace */
} pid_tree SEC(".maps");

struct ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 4096);
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, 1);
	__type(key, __u32);
	__array(values, struct ring);
} rings SEC(".maps");

#define TASK_STORAGE(name, value_type)                                                             \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_TASK_STORAGE);                                           \
		__uint(map_flags, BPF_F_NO_PREALLOC);                                              \
		__type(key, int);                                                                  \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

#define STORAGE_OF(name, task)                                                                     \
	bpf_task_storage_get(&(name), task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE)

/* Too large for the BPF stack. For each thread, since some hooks can be preempted. */
struct scratch {
	__u64 names[SF_PATH_DEPTH];  /* a path's components in the kernel, last one first; a ring */
	__u64 hashes[SF_PATH_DEPTH]; /* [i]: of the first i + 1 components */
	__u64 starts[SF_PATH_DEPTH]; /* [i]: the address of component i; only for globs */
	__u64 user_starts;	     /* a bit for each of those that is in user space */
	__u64 glob_state;
	__u64 mount, dentry; /* the current position of the walk to the root */
	__u64 user_name;     /* what is left of the name */
	__u32 depth, length;
	char name[SF_NAME_SIZE];
	struct sf_event event;
	__u32 in_call;	  /* `event` holds a call that has not returned yet */
	__u32 unreadable; /* a name is in a non-resident page, and a hook cannot sleep */
};

TASK_STORAGE(scratches, struct scratch);

SF_INLINE struct sf_stats *stats_map_value(void)
{
	__u32 only = 0;

	return records & SF_RECORD_STATS ? bpf_map_lookup_elem(&call_stats, &only) : NULL;
}
