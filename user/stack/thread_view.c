#include "stack/thread_view.h"

#include "base/file.h"

#include "layout.h"

#include <sys/uio.h>
#include <unistd.h>

#define CHUNK 8192
#define NEARBY (256 << 10) /* memory further above the stack pointer is read a word at a time */

size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t length)
{
	struct iovec here = { buffer, length }, there = { (void *)address, length };
	ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);

	return got < 0 ? 0 : got;
}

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

	while (view->tid && !view->at_end && offset < NEARBY &&
	       view->stack.length < offset + sizeof(*word)) {
		char chunk[CHUNK];
		size_t got = memory_read(view->tid, view->registers.sp + view->stack.length, chunk,
					 sizeof(chunk));

		text_append(&view->stack, chunk, got);
		view->at_end = got < sizeof(chunk);
	}
	if (offset < view->stack.length && view->stack.length - offset >= sizeof(*word)) {
		memcpy(word, view->stack.bytes + offset, sizeof(*word));
		return true;
	}
	return view->tid && memory_read(view->tid, address, word, sizeof(*word)) == sizeof(*word);
}

uint64_t thread_view_word(struct thread_view *view, uint32_t place)
{
	uint64_t word = 0;

	if (place == SF_PLACE_PC)
		return view->registers.pc;
	if (place == SF_PLACE_LINK)
		return view->registers.link;
	thread_view_read(view, view->registers.sp + (place - SF_PLACE_STACK) * sizeof(word), &word);
	return word;
}

void thread_view_free(struct thread_view *view)
{
	text_free(&view->stack);
}

bool memory_write(pid_t tid, uint64_t address, const void *bytes, size_t length)
{
	AUTO_FREE char *path = xformat("/proc/%d/mem", tid);
	AUTO_FD int memory = open(path, O_WRONLY | O_CLOEXEC);

	return memory >= 0 && pwrite(memory, bytes, length, (off_t)address) == (ssize_t)length;
}
