#include "syscall/arch.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define LINK_REGISTER 30

struct abi_marks arch_marks(enum abi abi)
{
	return (struct abi_marks){ abi == ABI_64 ? AUDIT_ARCH_AARCH64 : 0, 0, "__arm64_" };
}

/*
 * Before Linux 5.18, the JIT rejects the atomic operations that return a value, with which calls
 * are counted. kprobe_multi came in 6.14, and gives a program a copy of the registers. Kernels that
 * do not write that copy back ignore an override, and report no error.
 */
struct ebpf_support arch_ebpf(void)
{
	return (struct ebpf_support){ "5.18", .multi_overrides = false };
}

static int transfer(enum __ptrace_request request, pid_t tid, long set, void *data, size_t size)
{
	return (int)ptrace(request, tid, set, &(struct iovec){ data, size });
}

struct registers arch_registers_from(const void *words)
{
	struct user_regs_struct r;

	memcpy(&r, words, sizeof(r));
	struct registers out = { .count = 32,
				 .word_size = sizeof(uint64_t),
				 .pc = r.pc,
				 .sp = r.sp,
				 .link = r.regs[LINK_REGISTER] };

	memcpy(out.dwarf, r.regs, sizeof(r.regs));
	out.dwarf[31] = r.sp;
	return out;
}

int arch_read_registers(pid_t tid, struct registers *out)
{
	struct user_regs_struct r = { 0 };

	if (transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &r, sizeof(r)) < 0)
		return -1;
	*out = arch_registers_from(&r);
	return 0;
}

int arch_read_thread_pointer(pid_t tid, uint64_t *out)
{
	return transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, out, sizeof(*out));
}

/* Here the kernel has forgotten the call, and its first argument, before the thread stops. */
const struct syscall *arch_interrupted_call(UNUSED pid_t tid)
{
	return NULL;
}

int arch_set_number(pid_t tid, long number)
{
	int narrow = (int)number;

	return transfer(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &narrow, sizeof(narrow));
}

int arch_set_result(pid_t tid, int64_t result)
{
	return arch_set_arg(tid, ABI_64, 0, result);
}

int arch_set_arg(pid_t tid, UNUSED enum abi abi, unsigned index, uint64_t value)
{
	struct user_regs_struct r = { 0 };

	if (transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &r, sizeof(r)) < 0)
		return -1;
	r.regs[index] = value;
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &r, sizeof(r));
}
