/*
 * The call that the matcher looks at. The file that includes match.h defines the sf_host_
 * functions, which are called only when a rule needs their result.
 */
#pragma once

#include "condition_tests.h"
#include "layout.h"
#include "sockets.h"

#define SF_NO_RULE (-1)

struct sf_call {
	__u64 args[SF_ARGS];
	__u64 paths;  /* valid once paths_known */
	__s64 result; /* if not 0: what replaces the rule's result; after the call, its error */
	__u32 index;  /* SF_CALL_INDEX */
	__s32 winner;
	__u8 paths_known, unreadable, fd_kind_known, fd_kind;
	__u8 ignored_args; /* a bit for each one whose file sf_host_paths leaves out */
	__u8 unused[3];
};

/* Adds one to the binding's counter in this thread or process, and returns it. 0 on failure. */
static __u64 sf_host_count(struct sf_call *call, __u32 binding, enum sf_scope scope);
/*
 * Sets a bit in call->paths for each of the program's paths that the call names, or names something
 * under. Returns false if a name could not be read.
 */
static bool sf_host_paths(struct sf_program *program, struct sf_call *call);
static enum sf_fd_kind sf_host_fd_kind(struct sf_call *call, int fd);
/* Fills in a zeroed `out`. Returns 1 for an IPv4 or IPv6 socket, 0 if not, and -1 if unknown. */
static int sf_host_socket(struct sf_call *call, int fd, struct sf_socket *out);
/* Copies from the thread's memory. */
static bool sf_host_read(struct sf_call *call, __u64 address, void *out, __u32 size);
/* The thread's name, padded with NULs. */
static void sf_host_comm(struct sf_call *call, __u64 comm[2]);
/* The word at a place of layout.h; 0 if it cannot be read. */
static __u64 sf_host_word(struct sf_call *call, __u32 place);
/* The id of the call's site, by unwinding. */
static bool sf_host_is_at_site(struct sf_call *call, __u64 id);
/* How many bytes the call asks to move. */
static __u64 sf_host_length(struct sf_call *call);
static __u64 sf_host_now(void);
/*
 * Whether the call meets the condition, which is the rule with that index. It has passed the rule's
 * filters and sf_args_pass, and gets the fault if this says so.
 */
static bool sf_host_meets(struct sf_program *program, struct sf_call *call, __u32 rule,
			  enum sf_test test);

SF_INLINE struct sf_call_info *sf_info(struct sf_program *program, const struct sf_call *call)
{
	return &program->calls[SF_BELOW(call->index, SF_MAX_CALLS)];
}
