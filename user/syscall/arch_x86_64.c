#include "syscall/arch.h"

#include "syscall/indirect.h"

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#define X32_BIT 0x40000000U
#define CODE_SEGMENT_32 0x23
#define AT(name) offsetof(struct user_regs_struct, name)

struct abi_marks arch_marks(enum abi abi)
{
	static const struct abi_marks marks[ABI_COUNT] = {
		[ABI_64] = { AUDIT_ARCH_X86_64, 0, "__x64_" },
		[ABI_32] = { AUDIT_ARCH_I386, 0, "__ia32_" },
		[ABI_X32] = { AUDIT_ARCH_X86_64, X32_BIT, "__x64_" },
	};

	return marks[abi];
}

struct ebpf_support arch_ebpf(void)
{
	return (struct ebpf_support){ "5.15", .multi_overrides = true };
}

static struct registers registers_of_i386(const struct user_regs_struct *r)
{
	struct registers out = {
		.dwarf = { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi, r->rip },
		.count = 9,
		.word_size = sizeof(uint32_t),
		.pc = (uint32_t)r->rip,
		.sp = (uint32_t)r->rsp,
	};

	for (unsigned i = 0; i < out.count; i++)
		out.dwarf[i] = (uint32_t)out.dwarf[i];
	return out;
}

struct registers arch_registers_from(const void *words)
{
	struct user_regs_struct r = { 0 };

	memcpy(&r, words, AT(fs_base));
	if ((uint16_t)r.cs == CODE_SEGMENT_32)
		return registers_of_i386(&r);
	return (struct registers){
		.dwarf = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
			   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip },
		.count = 17,
		.word_size = sizeof(uint64_t),
		.pc = r.rip,
		.sp = r.rsp,
	};
}

int arch_read_registers(pid_t tid, struct registers *out)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) < 0)
		return -1;
	*out = arch_registers_from(&r);
	return 0;
}

int arch_read_thread_pointer(pid_t tid, uint64_t *out)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) < 0)
		return -1;
	*out = r.fs_base;
	return 0;
}

const struct syscall *arch_interrupted_call(pid_t tid)
{
	struct user_regs_struct r = { 0 };

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r) < 0 || (long)r.rax != -EINTR)
		return NULL;
	enum abi abi = r.cs == CODE_SEGMENT_32 ? ABI_32 : ABI_64;
	const struct syscall *call = syscall_numbered(abi, (unsigned)r.orig_rax);
	const struct indirect_call *carried = call ? indirect_call_find(call, abi, r.rbx) : NULL;

	return carried ? syscall_named(carried->name) : call;
}

static int set_register(pid_t tid, size_t offset, uint64_t value)
{
	return (int)ptrace(PTRACE_POKEUSER, tid, offset, value);
}

int arch_set_number(pid_t tid, long number)
{
	return set_register(tid, AT(orig_rax), number);
}

int arch_set_result(pid_t tid, int64_t result)
{
	return set_register(tid, AT(rax), result);
}

int arch_set_arg(pid_t tid, enum abi abi, unsigned index, uint64_t value)
{
	static const size_t wide[] = { AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9) };
	static const size_t narrow[] = { AT(rbx), AT(rcx), AT(rdx), AT(rsi), AT(rdi), AT(rbp) };

	return set_register(tid, abi == ABI_32 ? narrow[index] : wide[index], value);
}
