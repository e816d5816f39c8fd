/* --start-after inside the kernel: whether the current thread's faults have started. */
#pragma once

#include "loader_state.h"
#include "maps.h"
#include "registers.h"

TASK_STORAGE(loaders, struct sf_loader);

static __always_inline bool sf_host_loader_word(const struct sf_loader *loader, __u64 address,
						__u64 *word)
{
	return bpf_probe_read_user(word, loader->word_size == 4 ? 4 : 8, (void *)address) == 0;
}

/* The current thread's progress, if it is in the loader. */
SF_INLINE struct sf_loader *current_loader(void)
{
	if (!SF_USES(SF_FEATURE_LOADER))
		return NULL;
	struct sf_loader *loader = bpf_task_storage_get(&loaders, bpf_get_current_task_btf(), 0, 0);

	return loader && loader->stage != SF_LOADER_DONE ? loader : NULL;
}

SF_INLINE void begin_loader(struct task_struct *task)
{
	struct sf_loader *loader = STORAGE_OF(loaders, task);
	struct sf_auxv auxv;

	if (loader && bpf_probe_read_kernel(&auxv, sizeof(auxv), task->mm->saved_auxv) == 0)
		sf_loader_begin(loader, &auxv);
}

SF_INLINE void follow_loader(struct sf_program *program)
{
	struct sf_loader *loader = current_loader();

	if (!loader)
		return;
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 index = call_index(task, user_registers(task));

	sf_loader_advance(loader,
			  program->calls[SF_BELOW(index, SF_MAX_CALLS)].traits & SF_TRAIT_UNMAPS);
}

SF_INLINE bool faults_have_started(const struct sf_program *program)
{
	if (SF_USES(SF_FEATURE_DELAY) && bpf_ktime_get_ns() < program->header.start_ns)
		return false;
	return !current_loader();
}
