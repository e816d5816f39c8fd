#include "language/openers.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/process_path.h"

#include <fcntl.h>
#include <limits.h>

#define MAX_OPENERS 4096

bool call_opens_to_write(const struct event *call)
{
	if (syscall_is_among(call->call, "open openat"))
		return call->args[syscall_find_arg(call->call, "p") + 1] & O_ACCMODE;
	return syscall_is_among(call->call, "creat");
}

static void free_frames(void *frames)
{
	if (frames)
		backtrace_free(frames);
	free(frames);
}

void openers_free(struct openers *openers)
{
	map_free(&openers->by_path, free_frames);
}

void openers_add(struct openers *openers, const struct stopped_thread *thread,
		 struct backtrace frames)
{
	const struct event *call = thread->call;
	int arg = syscall_find_arg(call->call, "p");
	AUTO_FREE char *start = process_fd_path(thread->tid, arg ? (int)call->args[0] : AT_FDCWD);
	char name[PATH_MAX] = "";

	memory_read(thread->tid, call->args[arg], name, sizeof(name) - 1);

	AUTO_FREE char *joined = path_join(start ? start : "/", name);
	AUTO_FREE char *path = path_resolve(joined);
	uint64_t key = hash_string(HASH_START, path);

	if (openers->by_path.count == MAX_OPENERS)
		openers_free(openers);
	free_frames(map_remove(&openers->by_path, key));
	map_put(&openers->by_path, key, xmemdup(&frames, sizeof(frames)));
}

/* The thread is still in a call that led to the open, but the function that opened has ended. */
static bool has_returned_from(const struct backtrace *opener, const struct backtrace *frames)
{
	size_t ended = opener->frames.count - frames->frames.count;
	const struct frame *own = backtrace_nearest(opener, ORIGIN_OWN);

	if (frames->frames.count >= opener->frames.count ||
	    (frames->frames.count && (!own || own >= opener->frames.items + ended)))
		return false;
	for (size_t i = 0; i < frames->frames.count; i++) {
		const struct frame *now = &frames->frames.items[i];
		const struct frame *then = &opener->frames.items[ended + i];

		if (now->line != then->line || strcmp(now->module, then->module) != 0 ||
		    now->offset != then->offset)
			return false;
	}
	return true;
}

void openers_blame(const struct openers *openers, const struct stopped_thread *thread,
		   struct backtrace *frames)
{
	if (!openers->by_path.count || !thread->call ||
	    !syscall_is_among(thread->call->call, "write close"))
		return;
	AUTO_FREE char *path = process_fd_path(thread->tid, (int)thread->call->args[0]);
	const struct backtrace *opener =
		path ? map_get(&openers->by_path, hash_string(HASH_START, path)) : NULL;

	if (!opener || !has_returned_from(opener, frames))
		return;
	backtrace_free(frames);
	*frames = backtrace_copy(opener);
}
