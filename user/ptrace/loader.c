#include "ptrace/loader.h"

#include "base/process.h"
#include "stack/thread_view.h"

#include "loader_state.h"

#include <sys/ptrace.h>

static bool sf_host_loader_word(const struct sf_loader *loader, __u64 address, __u64 *word)
{
	return memory_read(loader->tid, address, word, loader->word_size) == loader->word_size;
}

void tracee_begin_loader(struct tracee *tracee)
{
	AUTO(text_free) struct text bytes = { 0 };
	struct sf_auxv auxv = { 0 };
	struct sf_loader loader;

	if (process_read(tracee->tid, "auxv", &bytes) == 0)
		memcpy(&auxv, text_string(&bytes),
		       bytes.length < sizeof(auxv) ? bytes.length : sizeof(auxv));
	sf_loader_begin(&loader, &auxv);
	loader.tid = tracee->tid;
	free(tracee->loader);
	tracee->loader = loader.stage == SF_LOADER_DONE ? NULL : xmemdup(&loader, sizeof(loader));
}

static bool is_munmap(const struct __ptrace_syscall_info *info)
{
	const struct syscall *call = syscall_named("munmap");

	for (int abi = 0; abi < ABI_COUNT; abi++)
		if (call->number[abi] >= 0 && info->arch == arch_marks(abi).audit_arch &&
		    info->entry.nr == (call->number[abi] | arch_marks(abi).number_bits))
			return true;
	return false;
}

void tracee_follow_loader(struct tracee *tracee)
{
	struct __ptrace_syscall_info info = { 0 };

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof(info), &info) <= 0 ||
	    info.op != PTRACE_SYSCALL_INFO_ENTRY)
		return;
	sf_loader_advance(tracee->loader, is_munmap(&info));
	if (tracee->loader->stage == SF_LOADER_DONE)
		free(TAKE(tracee->loader));
}
