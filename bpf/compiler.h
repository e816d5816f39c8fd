/* What lets one header compile both for eBPF and for user space. */
#pragma once

#include "abi.h"

#include <stdbool.h>

#define SF_INLINE static inline __attribute__((always_inline))

#ifdef __bpf__
/*
 * The verifier checks a global function once, not once for each iteration of the loop that calls
 * it.
 */
#define SF_GLOBAL __attribute__((noinline))
#define SF_OPAQUE(value) asm volatile("" : "+r"(value))
/*
 * Set before loading, so that the verifier skips and removes the code of the other features. Before
 * Linux 6.8 it checks a global function that nothing calls, so each of those has the test too.
 */
const volatile __u32 features = 0;
#define SF_USES(feature) (features & (feature))
#else
#define SF_GLOBAL static inline
#define SF_OPAQUE(value) (void)(value)
#define SF_USES(feature) true
#endif

/* An index that the verifier knows to be below `limit`. The compiler must not see through it. */
#define SF_BELOW(index, limit)                                                                     \
	({                                                                                         \
		__u64 bounded = (index);                                                           \
		SF_OPAQUE(bounded);                                                                \
		bounded &((limit)-1);                                                              \
	})
