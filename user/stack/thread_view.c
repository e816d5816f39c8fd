#include "stack/thread_view.h"

#include "layout.h"

#define CHUNK 8192
#define NEARBY (256 << 10) /* memory further above the stack pointer is read a word at a time */

int thread_view_load(struct thread_view *view, pid_t tid)
{
	view->tid = tid;
	view->stack.length = 0;
	view->at_end = false;
	return arch_read_registers(tid, &view->registers);
}

bool thread_view_read(struct thread_view *view, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - view->registers.sp;
	size_t size = view->registers.word_size;

	*word = 0;
	while (view->tid && !view->at_end && offset < NEARBY &&
	       view->stack.length < offset + size) {
		char chunk[CHUNK];
		size_t got = memory_read(view->tid, view->registers.sp + view->stack.length, chunk,
					 sizeof(chunk));

		text_append(&view->stack, chunk, got);
		view->at_end = got < sizeof(chunk);
	}
	if (offset < view->stack.length && view->stack.length - offset >= size) {
		memcpy(word, view->stack.bytes + offset, size);
		return true;
	}
	return view->tid && memory_read_all(view->tid, address, word, size);
}

uint64_t thread_view_word(struct thread_view *view, uint32_t place)
{
	uint64_t word = 0;

	if (place == SF_PLACE_PC)
		return view->registers.pc;
	if (place == SF_PLACE_LINK)
		return view->registers.link;
	thread_view_read(view,
			 view->registers.sp +
				 (place - SF_PLACE_STACK) * (uint64_t)view->registers.word_size,
			 &word);
	return word;
}

void thread_view_free(struct thread_view *view)
{
	text_free(&view->stack);
}
