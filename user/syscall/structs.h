/* The structs that calls point to, whose layout depends on the ABI. */
#pragma once

#include "syscall/syscall.h"

#include <sys/socket.h>

/* These read a stopped thread's memory. The pointers in the results are the thread's. */
bool read_abi_word(pid_t tid, enum abi abi, uint64_t base, size_t index, uint64_t *out);
bool read_abi_iovec(pid_t tid, enum abi abi, uint64_t array, size_t index, struct iovec *out);
bool read_abi_msghdr(pid_t tid, enum abi abi, uint64_t address, struct msghdr *out);

/* Where statfs or one of its variants puts its result, and the offsets of some members. */
struct statfs_layout {
	unsigned arg;
	size_t free_blocks, count_size; /* f_bfree, which f_bavail follows */
	size_t flags;
};

struct statfs_layout statfs_layout_of(const struct syscall *call, enum abi abi);
