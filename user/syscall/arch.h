/* Architecture-specific code. The Makefile picks one arch_*.c. */
#pragma once

#include "syscall/syscall.h"

#include <sys/types.h>

/* How seccomp and ptrace name a call: an AUDIT_ARCH_ value, and a number with these bits set. */
struct abi_marks {
	uint32_t audit_arch; /* 0 if the architecture lacks the ABI */
	uint32_t number_bits;
	const char *entry_prefix; /* of the kernel's functions */
};

struct abi_marks arch_marks(enum abi abi);

/* What eBPF can do on this architecture. */
struct ebpf_support {
	const char *oldest_linux;
	bool multi_overrides; /* bpf_override_return works under every kernel's kprobe_multi */
};

struct ebpf_support arch_ebpf(void);

/* A thread's registers, in the order of their DWARF numbers. */
struct registers {
	uint64_t dwarf[32];
	unsigned count, word_size;
	uint64_t pc, sp, link;
};

/* From the words that the kernel's struct pt_regs starts with. */
struct registers arch_registers_from(const void *words);

/* The thread is stopped under ptrace. These return -1 and set errno if it has died. */
int arch_read_registers(pid_t tid, struct registers *out);
int arch_read_thread_pointer(pid_t tid, uint64_t *out);
/* -1 skips the call, and leaves the result as arch_set_result made it. */
int arch_set_number(pid_t tid, long number);
int arch_set_result(pid_t tid, int64_t result);
int arch_set_arg(pid_t tid, enum abi abi, unsigned index, uint64_t value);

/* In a stop that interrupted a call: that call if it is about to fail with EINTR, or NULL. */
const struct syscall *arch_interrupted_call(pid_t tid);
