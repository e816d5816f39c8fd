#include "language/launch.h"

#include "base/path.h"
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

struct launch launch_after_exec(const struct launch *old, const struct strings *entry_scripts)
{
	struct launch launch = { .frames = backtrace_copy(&old->next_frames) };
	size_t count = launch.frames.frames.count, inherited = old->frames.frames.count;
	const struct frame *script =
		count > inherited ? &launch.frames.frames.items[count - inherited - 1] : NULL;

	strings_add_all(&launch.launchers, &old->launchers);
	launch.is_entered = old->is_entered;
	if (!script || old->is_forked)
		return launch;

	bool is_entry = entry_scripts && strings_find(entry_scripts, path_last(script->file)) >= 0;

	if (is_entry || script->origin != ORIGIN_OWN)
		strings_add(&launch.launchers, script->file);
	/* The program's stacks are then those that it has without the script. */
	if (is_entry) {
		launch.is_entered = true;
		backtrace_free(&launch.frames);
	}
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
