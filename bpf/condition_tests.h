/* Which of a condition's calls meet it, as far as their arguments tell. Compiled everywhere. */
#pragma once

#include "compiler.h"

enum sf_test {
	SF_TEST_NEVER,
	SF_TEST_ALWAYS,
	SF_TEST_TRACER_ONLY, /* ptrace looks at the call and decides; eBPF lets it pass */
	SF_TEST_DUPLICATES,
	SF_TEST_NEW_DESCRIPTOR,
	SF_TEST_MAPS_DATA,
	SF_TEST_GROWS_MAPPING,
	SF_TEST_MAKES_WRITABLE,
	/* The engine decides these. */
	SF_TEST_GROWS_HEAP,
	SF_TEST_ON_FILE,     /* it reads or writes a regular file */
	SF_TEST_WRITES_FILE, /* the descriptor that it writes to is one */
	SF_TEST_GROWS_FILE,
	SF_TEST_OPENS_TO_WRITE,
	SF_TEST_ASKS_TO_WRITE,
};

/* From fcntl.h and sys/mman.h, which eBPF cannot include. */
#define SF_F_DUPFD 0
#define SF_F_DUPFD_CLOEXEC 1030
#define SF_PROT_WRITE 0x2
#define SF_MAP_SHARED 0x1
#define SF_MAP_FIXED 0x10
#define SF_MAP_GROWSDOWN 0x100

/* RLIMIT_DATA counts private writable memory. A fixed mapping replaces what was reserved before. */
SF_INLINE bool sf_args_pass(enum sf_test test, const __u64 args[SF_ARGS])
{
	if (test == SF_TEST_DUPLICATES)
		return (int)args[1] == SF_F_DUPFD || (int)args[1] == SF_F_DUPFD_CLOEXEC;
	if (test == SF_TEST_NEW_DESCRIPTOR)
		return (int)args[0] == -1;
	if (test == SF_TEST_MAPS_DATA)
		return args[2] & SF_PROT_WRITE &&
		       !(args[3] & (SF_MAP_SHARED | SF_MAP_FIXED | SF_MAP_GROWSDOWN));
	if (test == SF_TEST_GROWS_MAPPING)
		return args[2] > args[1];
	if (test == SF_TEST_MAKES_WRITABLE)
		return args[2] & SF_PROT_WRITE;
	return test != SF_TEST_NEVER;
}
