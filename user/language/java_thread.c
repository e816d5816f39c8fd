#include "language/java_thread.h"

#define MAX_THREADS 32768
#define STATE_IN_NATIVE 4

static bool has_on_stack(const struct java_vm *vm, uint64_t thread, uint64_t sp)
{
	uint64_t base = java_word(vm, thread + vm->at.thread_stack_base);

	return sp < base && base - sp <= java_word(vm, thread + vm->at.thread_stack_size);
}

static bool is_in_native(const struct java_vm *vm, uint64_t thread)
{
	return java_int(vm, thread + vm->at.thread_state) == STATE_IN_NATIVE &&
	       java_word(vm, thread + vm->at.thread_anchor + vm->at.anchor_sp);
}

static uint64_t search_chain(const struct java_vm *vm, uint64_t sp)
{
	uint64_t thread = java_word(vm, vm->at.first_thread);

	for (size_t i = 0; thread && i < MAX_THREADS; i++) {
		if (has_on_stack(vm, thread, sp) && is_in_native(vm, thread))
			return thread;
		thread = java_word(vm, thread + vm->at.thread_next);
	}
	return 0;
}

static uint64_t search_list(const struct java_vm *vm, uint64_t list, uint64_t sp)
{
	size_t count = java_int(vm, list + vm->at.list_length) % MAX_THREADS;
	AUTO_FREE uint64_t *threads = xcalloc(count + 1, JAVA_WORD);

	memory_read(vm->tid, java_word(vm, list + vm->at.list_threads), threads, count * JAVA_WORD);
	/* The newest threads, which are not yet cached, come last. */
	while (count--)
		if (has_on_stack(vm, threads[count], sp) && is_in_native(vm, threads[count]))
			return threads[count];
	return 0;
}

/* A thread that starts or ends replaces the list, perhaps while it is searched. */
static uint64_t search(const struct java_vm *vm, uint64_t sp)
{
	uint64_t found = 0, searched = 0;

	if (vm->at.first_thread)
		return search_chain(vm, sp);
	for (int tries = 4; tries && !found; tries--) {
		uint64_t list = java_word(vm, vm->at.thread_list);

		if (list == searched)
			break;
		found = search_list(vm, searched = list, sp);
	}
	return found;
}

uint64_t java_thread_in_native(struct java_vm *vm, const struct stopped_thread *thread)
{
	uint64_t sp = thread->view->registers.sp;
	uint64_t found = (uint64_t)map_get(&vm->threads, thread->tid);

	if (found && has_on_stack(vm, found, sp) && is_in_native(vm, found))
		return found;
	if (vm->threads.count == MAX_JAVA_CACHED)
		map_free(&vm->threads, NULL);
	if ((found = search(vm, sp)))
		map_put(&vm->threads, thread->tid, (void *)found);
	return found;
}
