/*
 * The i386 calls whose arguments are not where syscalls.tbl says. socketcall and ipc each carry
 * many calls, which their first argument selects. The old mmap and select take a block of
 * arguments.
 */
#pragma once

#include "syscall/syscall.h"

#include <sys/types.h>

#define SYSCALL_ARGS 6

struct indirect_call {
	const char *entry, *name; /* the call that enters the kernel, and the one that it carries */
	uint8_t selector;	  /* 0 if the entry carries only itself */
	/* How many arguments lie in the block that sources[0] points to; 0 if there is no block. */
	uint8_t words;
	const char *sources; /* a digit for each argument: which of the entry's it is */
};

/* Those of one entry are next to each other, in the order of their selectors. NULL past the end. */
const struct indirect_call *indirect_call_at(size_t index);
/* NULL if the call carries no other, or none that the kernel has. */
const struct indirect_call *indirect_call_find(const struct syscall *entry, enum abi abi,
					       uint64_t first_arg);
/*
 * Replaces the entry's arguments with those of the carried call, and sets `block` to their address
 * or 0. Returns false, and changes nothing, if the thread's memory cannot be read.
 */
bool indirect_call_unpack(const struct indirect_call *call, pid_t tid, uint64_t args[SYSCALL_ARGS],
			  uint64_t *block);
