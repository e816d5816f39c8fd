/* The memory that stats.h fills, and user space reads. */
#pragma once

#include "abi.h"

#define SF_STRIPES 8 /* sets of counts, so that cores seldom share a cache line */
#define SF_THREAD_SLOTS 65536
#define SF_SAMPLE_KINDS 4096
#define SF_SAMPLE_QUOTA 32
#define SF_STACK_QUOTA 64

/* A thread's state: how many more of its calls to record, and two flags for its current call. */
#define SF_FOLLOW_CALLS 256
#define SF_FOLLOW_MASK 0x3fff
#define SF_THREAD_IN_CALL 0x4000
#define SF_THREAD_FAULTED 0x8000

enum sf_result_class {
	SF_RESULT_OK,
	SF_RESULT_ERROR,
	SF_RESULT_WAIT, /* EAGAIN and similar errors, which are part of normal operation */
	SF_RESULT_FAULT,
	SF_RESULT_CLASSES,
};

/* How the calls that pass a rule's filters have done since the rule's latest fault. */
enum sf_health {
	SF_HEALTH_NO_FAULT,
	SF_HEALTH_FAULTED, /* no such call yet */
	SF_HEALTH_FAILING,
	SF_HEALTH_WORKING,
};

struct sf_stats {
	__u64 counts[SF_STRIPES][SF_MAX_CALLS][SF_RESULT_CLASSES];
	__u16 threads[SF_THREAD_SLOTS]; /* by the low bits of the tid that sysfault sees */
	__u8 health[SF_MAX_RULES];
	/* The used quotas. The reader renews them by zeroing these. */
	__u8 samples[SF_SAMPLE_KINDS];
	__u64 stacks;
};
