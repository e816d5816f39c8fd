/* The table of system calls, generated from syscalls.tbl. */
#pragma once

#include "base/error.h"

/* A number means a different call in each ABI, so a call is always named by both. */
enum abi {
	ABI_64,
	ABI_32,
	ABI_X32,
	ABI_COUNT
};

#define SYSCALL_NUMBER_LIMIT 576 /* above every number of every ABI */

enum syscall_class {
	CLASS_FILE = 1 << 0,
	CLASS_DESC = 1 << 1,
	CLASS_MEMORY = 1 << 2,
	CLASS_PROCESS = 1 << 3,
	CLASS_SIGNAL = 1 << 4,
	CLASS_IPC = 1 << 5,
	CLASS_NET = 1 << 6,
	CLASS_CREDS = 1 << 7,
	CLASS_CLOCK = 1 << 8,
	CLASS_PURE = 1 << 9,
	CLASS_STAT = 1 << 10,
	CLASS_LSTAT = 1 << 11,
	CLASS_FSTAT = 1 << 12,
	CLASS_ANYSTAT = 1 << 13,
	CLASS_STATFS = 1 << 14,
	CLASS_FSTATFS = 1 << 15,
	CLASS_ANYSTATFS = 1 << 16,
};

struct syscall {
	const char *name;
	short number[ABI_COUNT]; /* on this architecture; -1 where the ABI lacks it */
	const char *args;	 /* a letter each; see syscalls.tbl */
	/* The kernel's function, without its architecture prefix; or NULL. */
	const char *entry;
	const char *compat_entry; /* the same for ABI_32 */
	unsigned classes;
	/* The 64-bit call that does the same work, as mmap does for i386's mmap2; or NULL. */
	const char *variant_of;
};

/* The calls, sorted by name. */
size_t syscall_count(void);
const struct syscall *syscall_at(size_t index);

/* NULL if there is none. */
const struct syscall *syscall_named(const char *name);
/* In any letter case, for names from files. */
const struct syscall *syscall_named_loosely(const char *name);
const struct syscall *syscall_numbered(enum abi abi, unsigned number);
/* Fills in "unknown system call" with the nearest name. Returns -1. */
int syscall_error_unknown(const char *name, struct error *err);

/* The index of the first argument that is one of `kinds`, or -1. */
int syscall_find_arg(const struct syscall *call, const char *kinds);
/* Whether the call is one of the blank-separated `names`, or a variant of one. */
bool syscall_is_among(const struct syscall *call, const char *names);

/* Whether the C library can answer without entering the kernel. */
bool syscall_has_vdso(const struct syscall *call);
/* The variant that 32-bit programs may make in its place, or NULL. */
const struct syscall *syscall_variant(const struct syscall *call);
/* The call that today's C libraries make in its place, or NULL. */
const char *syscall_successor(const struct syscall *call);

/* The size of a pointer, and so of the members of an iovec or a msghdr. */
size_t abi_word_size(enum abi abi);
const char *abi_name(enum abi abi);
