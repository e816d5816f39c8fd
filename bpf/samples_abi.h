/* The memory that the programs of samples.h share with user space. */
#pragma once

#include "sockets.h"
#include "stats_abi.h"

#define SF_SAMPLED_RULES 64 /* the bits of a mask */
#define SF_SAMPLED_SOCKETS 4096
#define SF_SAMPLED_SITES 4096
#define SF_SITE_QUOTA 4

/* With the flags of stats_abi.h: the thread's current call is recorded when it returns. */
#define SF_THREAD_AWAITED SF_THREAD_IN_CALL

/* What the iterator writes for each thread that sleeps in a call with a role. */
struct sf_sleeper {
	__u64 registers[34]; /* as in struct sf_stacked_event */
	__u64 args[SF_ARGS];
	__u64 thread_pointer;
	__u64 switches; /* how often it has gone to sleep */
	__u32 pid, tid, inner_pid, inner_tid;
	__u32 call, unused;
	char comm[16];
};

struct sf_sampling {
	struct sf_endpoint endpoints[SF_SAMPLED_RULES][SF_ENDS];
	__u8 roles[SF_MAX_CALLS]; /* enum sf_role, by SF_CALL_INDEX */
	struct {
		__u64 count, padding[7];
	} calls[SF_STRIPES]; /* all that the target has made while the programs were attached */
	__u16 threads[SF_THREAD_SLOTS]; /* as in struct sf_stats */
	/* The stacks that were copied, in all and by site. The reader renews these quotas. */
	__u64 stacks;
	__u8 sites[SF_SAMPLED_SITES];
	struct sf_sleeper sleeper; /* the iterator's own */
};

enum sf_tracking {
	SF_UNSAMPLED,	    /* it has a request whose stack was not copied, and no answer yet */
	SF_SAMPLED,	    /* its calls are recorded until it gets an answer, fails or is closed */
	SF_SAMPLED_REQUEST, /* and the stack of the next wait is copied */
};

/* A value in the map of sockets, whose keys are inodes. */
struct sf_tracked_socket {
	struct sf_socket_call call;
	struct sf_sockaddr peer;
	__u64 time_ns;
	__u32 pid, tid, inner_tid;
	__u32 tracking;
};
