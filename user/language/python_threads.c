/*
 * A state is matched by its pthread_t. Unlike a thread's id, that is there in every version, does
 * not depend on the PID namespace, and is right from the first instruction of a forked child.
 */
#include "language/python_threads.h"

#include "language/python_objects.h"

#define MAX_INTERPRETERS 256
#define MAX_THREADS 32768
#define ATTEMPTS 4 /* other threads keep running, and may change a list while it is followed */
/* A pthread_t is the thread pointer on x86-64. On arm64 it is a structure that ends there. */
#define MAX_PTHREAD_SIZE 4096

struct search {
	struct python_threads *threads;
	pid_t tid;
	uint64_t pointer; /* the thread pointer */
	struct python_stacks found;
};

struct thread_state {
	uint64_t previous, next, interpreter;
	uint64_t top_frame; /* 0 unless it is the wanted thread's, and runs code */
};

static struct thread_state read_state(const struct search *search, uint64_t address)
{
	const struct python_layout *layout = search->threads->layout;
	unsigned char record[PYTHON_MAX_RECORD] = { 0 };

	memory_read(search->tid, address, record, sizeof(record));

	struct thread_state state = { python_word(record, PYTHON_THREAD_PREVIOUS),
				      python_word(record, PYTHON_THREAD_NEXT),
				      python_word(record, PYTHON_THREAD_INTERPRETER), 0 };
	uint64_t frame = python_word(record, layout->thread.frame);

	if (search->pointer - python_word(record, layout->thread.id) < MAX_PTHREAD_SIZE)
		state.top_frame = layout->thread.has_cframe
					  ? python_word_at(search->tid,
							   frame + layout->thread.frame_in_cframe)
					  : frame;
	return state;
}

static void add_stack(struct search *search, uint64_t top_frame)
{
	struct python_stacks *found = &search->found;

	/*
	 * Before 3.13, any thread may run a subinterpreter in the state of the one that created it.
	 * The oldest interpreter, which comes last, is the one that can be trusted.
	 */
	if (search->threads->layout->minor < 13)
		found->count = 0;
	if (found->count < PYTHON_MAX_NESTED)
		found->top_frames[found->count++] = top_frame;
}

/* Returns false if the list was changing. */
static bool search_list(struct search *search, uint64_t interpreter)
{
	struct python_threads *threads = search->threads;
	uint64_t previous = 0;
	uint64_t address = python_word_at(search->tid,
					  interpreter + threads->layout->interpreter.first_thread);

	for (int i = 0; address && i < MAX_THREADS; i++) {
		struct thread_state state = read_state(search, address);

		if (state.interpreter != interpreter)
			return false;
		if (state.top_frame) {
			if (threads->last_state.count == MAX_THREADS)
				python_threads_free(threads);
			map_put(&threads->last_state, search->pointer, (void *)address);
			add_stack(search, state.top_frame);
			return true;
		}
		if (state.previous != previous)
			return false;
		previous = address;
		address = state.next;
	}
	return true;
}

static void search_interpreter(struct search *search, uint64_t interpreter)
{
	uint64_t last = (uint64_t)map_get(&search->threads->last_state, search->pointer);
	struct thread_state state = last ? read_state(search, last) : (struct thread_state){ 0 };

	if (state.interpreter == interpreter && state.top_frame) {
		add_stack(search, state.top_frame);
		return;
	}
	for (int i = 0; i < ATTEMPTS && !search_list(search, interpreter); i++)
		;
}

struct python_stacks python_stacks_of(struct python_threads *threads,
				      const struct thread_view *view)
{
	pid_t tid = view->tid;
	const struct python_layout *layout = threads->layout;
	struct search search = { threads, .tid = tid, .pointer = view->thread_pointer };
	uint64_t interpreter = python_word_at(tid, threads->runtime + layout->first_interpreter);

	if (!interpreter || (!search.pointer && arch_read_thread_pointer(tid, &search.pointer) < 0))
		return search.found;
	for (int i = 0; interpreter && i < MAX_INTERPRETERS; i++) {
		search_interpreter(&search, interpreter);
		interpreter = python_word_at(tid, interpreter + layout->interpreter.next);
	}
	return search.found;
}

void python_threads_free(struct python_threads *threads)
{
	map_free(&threads->last_state, NULL);
}
