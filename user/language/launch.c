#include "language/launch.h"

#include "language/shell.h"

void launch_begin_exec(struct launch *launch, const struct interpreter *interpreter,
		       const struct stopped_thread *thread)
{
	struct backtrace *next = &launch->next_frames;

	backtrace_free(next);
	if (interpreter->ops == &shell_language)
		shell_read_command(interpreter->state, thread, next);
	VEC_EACH(frame, &launch->frames.frames)
		if (next->frames.count < MAX_SOURCE_FRAMES)
			backtrace_add(next, frame);
}

struct launch launch_after_exec(const struct launch *old)
{
	struct launch launch = { .frames = backtrace_copy(&old->next_frames) };
	size_t count = launch.frames.frames.count, inherited = old->frames.frames.count;
	const struct frame *script =
		count > inherited ? &launch.frames.frames.items[count - inherited - 1] : NULL;

	strings_add_all(&launch.launchers, &old->launchers);
	if (script && script->origin != ORIGIN_OWN && !old->is_forked)
		strings_add(&launch.launchers, script->file);
	return launch;
}

struct launch launch_after_fork(const struct launch *parent)
{
	return (struct launch){ .frames = backtrace_copy(&parent->frames), .is_forked = true };
}

void launch_free(struct launch *launch)
{
	backtrace_free(&launch->frames);
	backtrace_free(&launch->next_frames);
	strings_free(&launch->launchers);
}
