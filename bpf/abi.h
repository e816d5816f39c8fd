/* The types that the BPF programs and user space share. */
#pragma once

#include "python_abi.h"
#include "socket_call.h"

#include <linux/types.h>

/* Powers of two, so that a mask proves an index to the verifier. */
#define SF_MAX_RULES 1024
#define SF_MAX_BINDINGS 4096
#define SF_MAX_PATHS 64
#define SF_PATH_DEPTH 64
#define SF_MAX_LAYOUTS 64
#define SF_MAX_FRAMES 128
#define SF_MAX_MODULES 16
#define SF_SITE_LAYOUTS 8
#define SF_MAX_CALLS 2048
#define SF_MAX_INDIRECT 64

#define SF_ARGS 6
#define SF_ABI_64 0
#define SF_ABI_32 1
#define SF_ABI_X32 2
#define SF_NUMBERS 576 /* in each ABI */
#define SF_CALL_INDEX(abi, number) ((abi)*SF_NUMBERS + (number))

enum sf_scope {
	SF_SCOPE_THREAD,
	SF_SCOPE_PROCESS,
	SF_SCOPE_ALL
};

enum sf_fd_kind {
	SF_FD_NONE = 0,
	SF_FD_FILE = 1 << 0,
	SF_FD_SOCKET = 1 << 1,
	SF_FD_PIPE = 1 << 2,
	SF_FD_OTHER = 1 << 3,
};

enum sf_rule_flag {
	SF_RULE_RESULT = 1 << 0,  /* `result` replaces the call's own */
	SF_RULE_COUNTED = 1 << 1, /* when= leaves some calls out */
	SF_RULE_PROBABILITY = 1 << 2,
	SF_RULE_ARGS = 1 << 3,
	SF_RULE_COMM = 1 << 4,
	SF_RULE_SITE = 1 << 5,
	SF_RULE_WAITS = 1 << 6,	 /* for `trigger` to fire */
	SF_RULE_PAUSED = 1 << 7, /* user space changes this flag while the target runs */
};

/* Code that eBPF loads only for the runs that need it. */
enum sf_feature {
	SF_FEATURE_SOCKETS = 1 << 0, /* peer= and local= */
	SF_FEATURE_GLOBS = 1 << 1,
	SF_FEATURE_LOADER = 1 << 2, /* the faults start after the dynamic loader */
	SF_FEATURE_DELAY = 1 << 3,  /* or after a time */
	SF_FEATURE_CONDITIONS = 1 << 4,
	SF_FEATURE_EXACT_PATHS = 1 << 5,
	/* Paths are compared with names, which may not be in memory yet. */
	SF_FEATURE_NAMES = 1 << 6,
};

enum sf_end {
	SF_END_PEER,
	SF_END_LOCAL,
	SF_ENDS
};

/* The third word of ::ffff:0:0/96, on a little-endian machine. */
#define SF_IPV4_MAPPED 0xffff0000U

/* What peer= or local= asks for, in network byte order. IPv4 has its IPv4-mapped form. */
struct sf_endpoint {
	__u32 address[4], mask[4];
	__u16 port; /* 0 for any */
	__u16 given;
};

struct sf_rule {
	__u64 first, last, step;
	__u64 max_faults;      /* 0: none */
	__u64 threshold, seed; /* fires when a 64-bit random draw is below `threshold` */
	__u64 arg_value[SF_ARGS], arg_mask[SF_ARGS];
	__u64 comm[2];
	__u64 paths, except; /* a bit for each of the program's paths */
	__u64 site;
	__u64 short_length;
	__s64 result;
	__u8 flags, scope, fd_kinds, signal;
	__u8 first_layout, layouts;
	__u16 trigger; /* with SF_RULE_WAITS: the index of another rule */
	struct sf_endpoint endpoints[SF_ENDS];
	__u64 duration_ns; /* of a condition; 0 if it has no end */
	__u8 is_condition, unused[7];
};

struct sf_rule_stats {
	__u64 filtered; /* calls that did not pass the rule's filters */
	__u64 matched;
	__u64 shadowed; /* calls that were due, but on which a later rule fired */
	__u64 fired;	/* may briefly exceed max_faults; see sf_fired */
	__u64 missed;	/* due, but the call ended before it reached an LSM hook */
	__u64 began_ns; /* when a condition began; or 0 */
};

/* Which data to copy from the caller's memory. */
enum sf_data {
	SF_DATA_NONE,
	SF_DATA_BYTES,	 /* argument 2, as long as argument 3 says */
	SF_DATA_VECTOR,	 /* likewise, as iovecs */
	SF_DATA_ADDRESS, /* a socket address, likewise */
};

enum sf_trait {
	SF_TRAIT_TIMES_OUT = 1 << 0, /* ETIMEDOUT is the call's normal way to end a wait */
	SF_TRAIT_MAPS = 1 << 1,
	SF_TRAIT_UNMAPS = 1 << 2,
	SF_TRAIT_BINDS = 1 << 3,	 /* its address is the socket's own, and not the peer's */
	SF_TRAIT_SENDS_MESSAGE = 1 << 4, /* argument 2 is a msghdr that may name the peer */
	SF_TRAIT_SHORT_OFFSET = 1 << 5,	 /* the file offset that it points to has 32 bits */
};

/*
 * A binding joins one rule to one call of one ABI, and has a when= counter of its own. A call's
 * bindings lie side by side, the latest rule first.
 */
struct sf_call_info {
	__u16 first_binding, bindings;
	char args[SF_ARGS]; /* the letters of syscalls.tbl */
	__u8 fd_arg;	    /* the argument that fd= looks at, or SF_ARGS */
	__u8 address_arg;   /* the socket address, before its length; or SF_ARGS */
	__u8 data, traits;
	/* The calls that it carries, by its first argument. With only one, that is no selector. */
	__u8 first_indirect, indirect_count;
};

/* As struct indirect_call. */
struct sf_indirect {
	__u16 index; /* SF_CALL_INDEX; 0 to leave the call as it is */
	__u8 words, unused[7];
	__u8 sources[SF_ARGS]; /* SF_ARGS for none */
};

struct sf_path {
	__u64 hash; /* of its components before any wildcard; see sf_mix */
	__u32 depth;
	__u16 glob_depth; /* how many components follow those, for its sf_glob to match */
	__u16 exact;	  /* it does not cover what is under it */
};

#define SF_GLOB_LENGTH 63 /* elements other than stars */

/* An automaton. Bit N of its state says that the bytes so far match the first N elements. */
struct sf_glob {
	__u64 accepts[256]; /* by byte: the states that it leads to from the one before */
	__u64 stars;	    /* the states that any byte but a slash keeps */
	__u64 end;
};

/* The stack positions of a site's return addresses, and their digest. See layout.h. */
struct sf_layout {
	__u32 digest, frames;
	__u32 slots[SF_MAX_FRAMES];
};

enum sf_state {
	SF_DISARMED,
	SF_ARMED,
	SF_ARMED_AT_EXEC, /* the code before the exec is still sysfault's own */
};

enum sf_record {
	SF_RECORD_FAULTS = 1 << 0,
	SF_RECORD_CALLS = 1 << 1,
	SF_RECORD_PROCESSES = 1 << 2, /* forks, execs and exits */
	SF_RECORD_STACKS = 1 << 3,    /* of every call and signal; ptrace only */
	/* Fills a struct sf_stats, and records faults' stacks, the calls after them, and errors. */
	SF_RECORD_STATS = 1 << 4,
	SF_RECORD_SOCKETS = 1 << 5, /* samples of the calls on some sockets; eBPF only */
};

#define SF_RECORD_COPIES (SF_RECORD_STATS | SF_RECORD_SOCKETS) /* these copy stacks */

/* What the engine could not do or see. */
struct sf_loss_stats {
	__u64 lost;	    /* events that found the ring buffer full */
	__u64 uncounted;    /* calls not counted or failed, for lack of kernel memory */
	__u64 unreadable;   /* file names that could not be read, and so were not matched */
	__u64 unknown_ends; /* likewise, sockets and their addresses */
	__u64 io_urings;
	__u64 unseized; /* threads that joined a running target, and could not be seized */
};

struct sf_header {
	__u64 root_mount, root_dentry; /* where paths start; 0 for the mount namespace's root */
	__u64 start_ns;		       /* no earlier call is counted; 0 for no such time */
	__u32 pid_level;	       /* the depth of sysfault's PID namespace */
	__u32 state, record, path_count;
	struct sf_loss_stats losses;
};

/* A set of rules in the form that match.h runs, with all its shared counters. */
struct sf_program {
	struct sf_header header;
	__u64 cgroup_id; /* of the slot; for eBPF programs that cannot use the map of cgroups */
	struct sf_call_info calls[SF_MAX_CALLS];
	struct sf_indirect indirect[SF_MAX_INDIRECT];
	struct sf_path paths[SF_MAX_PATHS];
	__u16 binding_rule[SF_MAX_BINDINGS];
	__u8 binding_test[SF_MAX_BINDINGS];   /* enum sf_test, for a condition */
	__u64 binding_count[SF_MAX_BINDINGS]; /* for scope=all */
	struct sf_rule rules[SF_MAX_RULES];
	struct sf_rule_stats rule_stats[SF_MAX_RULES];
	struct sf_layout layouts[SF_MAX_LAYOUTS];
	struct sf_glob globs[SF_MAX_PATHS]; /* for the paths that have a glob_depth */
};

enum sf_event_type {
	SF_EVENT_FAULT,
	SF_EVENT_CALL,
	SF_EVENT_START,
	SF_EVENT_EXEC,
	SF_EVENT_EXIT,
	SF_EVENT_ERROR,
	SF_EVENT_MAPPING, /* of a file that may hold code */
	SF_EVENT_SAMPLE,  /* a call at its entry or its return; see samples.h */
};

#define SF_NAME_SIZE 256
#define SF_TEXT_SIZE 1024
#define SF_DATA_SIZE 256 /* for what a call writes, or for its socket address */

/* A record in the ring buffer. `text` holds a path and then the data; the record ends there. */
struct sf_event {
	__u64 time_ns, duration_ns;
	__u64 args[SF_ARGS];
	__s64 result; /* or the wait status, or the parent's pid */
	__u32 pid, tid, inner_pid, inner_tid;
	__u16 call, rule, text_length;
	__u8 type, fd_kind;
	__u8 returned, unused[5];
	__u16 data_length;
	struct sf_socket_call on; /* of a sample */
	char comm[16];
	/* The path still has its "." and "..". The data of an exec is the auxiliary vector. */
	char text[SF_TEXT_SIZE + SF_NAME_SIZE + 2 * SF_DATA_SIZE];
};

#define SF_STACK_STEP 4096
#define SF_STACK_STEPS 9

/* A fault, with the registers and stack memory that are needed to unwind it later. */
struct sf_stacked_event {
	struct sf_event event;
	__u64 registers[34];			    /* as struct user_regs_struct starts */
	char stack[SF_STACK_STEPS * SF_STACK_STEP]; /* from the stack pointer, rounded down */
	struct sf_python_stack python;
};

/* Which tasks a program applies to. */
enum sf_task_filter {
	SF_FILTER_OWN_CGROUP, /* those in a cgroup that sysfault created */
	SF_FILTER_CGROUP,     /* those in an existing cgroup */
	SF_FILTER_PID_TREE,   /* some processes and their descendants */
};

#define SF_PID_LIMIT (1 << 22)

/* sysfault's own process, as the kernel knows it. */
struct sf_self {
	__u64 pid_namespace;
	__u32 pid_level, kernel_pid;
};

/* runc sets up `docker exec` from inside the cgroup, in threads whose names start with this. */
#define SF_RUNTIME_NAME "runc:["

_Static_assert(sizeof(struct sf_rule) == 296, "BPF and user space must agree");
_Static_assert(sizeof(struct sf_event) == 1952, "likewise");
_Static_assert(SF_CALL_INDEX(SF_ABI_X32, SF_NUMBERS) <= SF_MAX_CALLS, "every call needs an index");

/* The finaliser of SplitMix64. */
static inline __attribute__((always_inline)) __u64 sf_mix(__u64 state, __u64 value)
{
	__u64 x = state + value + 0x9e3779b97f4a7c15ULL;

	x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
	return x ^ (x >> 31);
}

/* Hashes one byte of a path component. A path's hash is sf_mix over its components' hashes. */
static inline __attribute__((always_inline)) __u64 sf_hash_byte(__u64 hash, char byte)
{
	return (hash ^ (__u8)byte) * 0x100000001b3ULL + 1;
}

/* The state after one more byte. The first state is 1. */
static inline __attribute__((always_inline)) __u64 sf_glob_step(const struct sf_glob *glob,
								__u64 state, __u8 byte)
{
	return (state << 1 & glob->accepts[byte]) | (byte == '/' ? 0 : state & glob->stars);
}

/* A 32-bit call's result. It is negative only if it is an errno, and not for an address. */
static inline __attribute__((always_inline)) __s64 sf_result_32(__s64 result)
{
	return (__u32)result > (__u32)-4096 ? (__s64)(__s32)result : (__s64)(__u32)result;
}

static inline __u64 sf_fired(const struct sf_rule *rule, const struct sf_rule_stats *counts)
{
	return rule->max_faults && counts->fired > rule->max_faults ? rule->max_faults
								    : counts->fired;
}
