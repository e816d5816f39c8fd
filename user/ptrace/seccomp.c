/*
 * Written out by number: libseccomp places calls in other ABIs by name, so it rejects calls that
 * are newer than it is, and it would widen a 32-bit socket call to socketcall.
 */
#include "ptrace/seccomp.h"

#include "syscall/arch.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct filter {
	struct sock_filter code[BPF_MAXINSNS];
	unsigned short length;
};

static void emit(struct filter *filter, uint16_t code, uint32_t operand, uint8_t yes, uint8_t no)
{
	filter->code[filter->length++] = (struct sock_filter){ code, yes, no, operand };
}

/* Looks at nothing but the ABI and the number, so the kernel can cache which calls pass. */
static void emit_abi(struct filter *filter, const struct call_set *calls, enum abi abi)
{
	struct abi_marks marks = arch_marks(abi);

	emit(filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch), 0, 0);
	emit(filter, BPF_JMP | BPF_JEQ | BPF_K, marks.audit_arch, 1, 0);
	unsigned short skip = filter->length;

	emit(filter, BPF_JMP | BPF_JA, 0, 0, 0);
	emit(filter, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr), 0, 0);
	for (int first = 0, last = 0; first < SYSCALL_NUMBER_LIMIT; first = last + 1) {
		last = first;
		if (!call_set_has(calls, abi, first))
			continue;
		while (last + 1 < SYSCALL_NUMBER_LIMIT && call_set_has(calls, abi, last + 1))
			last++;
		emit(filter, BPF_JMP | BPF_JGE | BPF_K, marks.number_bits | first, 0, 2);
		emit(filter, BPF_JMP | BPF_JGT | BPF_K, marks.number_bits | last, 1, 0);
		emit(filter, BPF_RET | BPF_K, SECCOMP_RET_TRACE | SECCOMP_FILTER_MARK, 0, 0);
	}
	filter->code[skip].k = filter->length - skip - 1;
}

static int install(struct filter *filter)
{
	struct sock_fprog program = { filter->length, filter->code };

	/* Without the flag, older kernels slow a filtered process with speculation barriers. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			    &program);
}

int seccomp_filter_install(const struct call_set *calls)
{
	const struct call_set entries = call_set_with_entries(calls);
	struct filter filter;

	filter.length = 0;
	for (int abi = 0; abi < ABI_COUNT; abi++)
		if (arch_marks(abi).audit_arch)
			emit_abi(&filter, &entries, abi);
	emit(&filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0);
	if (install(&filter) == 0)
		return 0;
	/* Only when required, since it disables setuid programs. */
	if (errno != EACCES || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return -1;
	return install(&filter);
}
