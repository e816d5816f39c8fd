#include "language/source_stacks.h"

#include "base/hash.h"
#include "base/path.h"
#include "language/interpreter.h"
#include "language/launch.h"
#include "language/openers.h"
#include "language/python.h"
#include "stack/go_callers.h"
#include "stack/symbols.h"

#include <sys/param.h>
#include <sys/uio.h>

#define MAX_KEPT 100000	 /* stacks; deep recursion makes ever new ones */
#define NATIVE_CALLERS 2 /* that are kept, from the first frame in the interpreter on */

struct process {
	struct interpreter interpreter;
	struct launch launch;
	struct openers openers;
};

struct kept_stack {
	struct stack stack, native;
	struct backtrace frames;
	struct strings launchers;
	char *unsupported;
};

struct source_stacks {
	bool with_lines;
	const struct strings *entry_scripts;
	struct map processes, files;
	struct map kept; /* by all their frames */
	struct symbols *symbols;
};

/* What one stop shows. */
struct reading {
	const struct process *process;
	const struct stack *native;
	struct source_frames source; /* followed by the frames of `launch` */
	size_t launch_depth;
	bool is_interpreter, loads_code;
	bool is_launched; /* by the process's `launchers`, if it has any */
	bool has_own_id;
};

static void reading_free(struct reading *reading)
{
	backtrace_free(&reading->source.stack);
}

static struct process *process_of(struct source_stacks *stacks, pid_t pid)
{
	if (!map_get(&stacks->processes, pid))
		map_put(&stacks->processes, pid, NEW(struct process));
	return map_get(&stacks->processes, pid);
}

/* Who asked for an import does not matter, and would only multiply its sites. */
static bool cut_at_import(const struct language_ops *ops, struct backtrace *stack)
{
	for (size_t i = 0; ops->loads_code && i < stack->frames.count; i++) {
		if (stack->frames.items[i].origin == ORIGIN_OWN)
			return false;
		if (!ops->loads_code(&stack->frames.items[i]))
			continue;
		AUTO(backtrace_free) struct backtrace whole = *stack;

		*stack = (struct backtrace){ 0 };
		for (size_t kept = 0; kept <= i; kept++)
			backtrace_add(stack, &whole.frames.items[kept]);
		return true;
	}
	return false;
}

static void read_stop(struct source_stacks *stacks, const struct stopped_thread *thread,
		      const struct stack *native, struct reading *out)
{
	struct process *process = process_of(stacks, thread->pid);
	struct interpreter *interpreter = &process->interpreter;
	struct backtrace *frames = &out->source.stack;

	*out = (struct reading){ process, .native = native };
	if (!native->depth || module_is_loader(native->frames[0].module))
		return;
	interpreter_search_for(interpreter, thread->pid, &stacks->files, native);
	if (interpreter->ops && (thread->view->tid || interpreter->ops->reads_copies)) {
		interpreter->ops->read(interpreter->state, thread, &out->source);
		out->is_interpreter = !out->source.unsupported;
		out->loads_code = cut_at_import(interpreter->ops, frames);
		if (!out->loads_code)
			openers_blame(&process->openers, thread, frames);
	}
	enum go_callers callers = go_callers_read(stacks->symbols, native, thread->view, frames);

	out->loads_code |= callers == GO_CALLERS_NONE;
	out->has_own_id = out->is_interpreter || callers == GO_CALLERS_FOUND;
	out->is_launched = interpreter->ops && interpreter->ops != &shell_language;
	VEC_EACH(frame, &process->launch.frames.frames) {
		/* A launcher is no part of the program that it starts. */
		if (out->is_launched && (frame->origin != ORIGIN_OWN || out->loads_code))
			continue;
		backtrace_add(frames, frame);
		out->launch_depth++;
		out->has_own_id = true;
	}
}

/* The number of frames that come before the interpreter's. */
static size_t depth_outside(const struct reading *reading)
{
	const struct stack *native = reading->native;
	size_t depth = 0;

	while (depth < native->depth &&
	       !interpreter_owns(&reading->process->interpreter, native->frames[depth].module))
		depth++;
	return depth;
}

static bool has_interpreted_frames(const struct reading *reading)
{
	return reading->is_interpreter &&
	       reading->source.stack.frames.count > reading->launch_depth;
}

/* An interpreter's own frames change as it optimizes the code, so few of them are part of it. */
static uint64_t id_of(const struct reading *reading)
{
	const struct stack *native = reading->native;
	size_t depth = native->depth;

	if (!reading->has_own_id)
		return native->id;
	if (has_interpreted_frames(reading)) {
		depth = depth_outside(reading);
		depth += depth < native->depth &&
			 (!depth || module_is_libc(native->frames[depth - 1].module));
	}
	uint64_t hash = hash_number(HASH_START, stack_id(native->frames, depth));

	VEC_EACH(frame, &reading->source.stack.frames) {
		hash = hash_number(hash_string(hash, path_last(frame->module)), frame->offset);
		/* Without a line, a shell's frame names a command, whose words may vary. */
		if (frame->line)
			hash = hash_string(hash, or_empty(frame->function));
	}
	return stack_id(&(struct frame){ "", .offset = hash }, 1);
}

uint64_t source_stacks_id(struct source_stacks *stacks, const struct stopped_thread *thread,
			  const struct stack *native)
{
	AUTO(reading_free) struct reading reading;

	read_stop(stacks, thread, native, &reading);
	return id_of(&reading);
}

static enum code_origin origin_of(const struct reading *reading, const char *module)
{
	enum code_origin origin = module_origin(module);

	if (reading->is_interpreter && interpreter_owns(&reading->process->interpreter, module))
		return ORIGIN_RUNTIME;
	/* To the author of a script, the system's tools are a library. */
	if (origin == ORIGIN_OWN && reading->launch_depth && after_prefix(module, "/usr/"))
		return ORIGIN_LIBRARY;
	return origin;
}

static bool has_go_frames(const struct backtrace *stack)
{
	VEC_EACH(frame, &stack->frames)
		if (frame->language == LANGUAGE_GO)
			return true;
	return false;
}

static struct kept_stack *keep(struct source_stacks *stacks, const struct reading *reading)
{
	const struct stack *native = reading->native;
	struct kept_stack *kept = NEW(struct kept_stack);
	size_t depth = has_interpreted_frames(reading)
			       ? MIN(native->depth, depth_outside(reading) + NATIVE_CALLERS)
			       : native->depth;

	/* The C library's frames around main would come between the program and its script. */
	for (size_t i = depth; reading->launch_depth && i-- > 1 && i + 4 > depth;)
		if (module_is_libc(native->frames[i].module) &&
		    !module_is_libc(native->frames[i - 1].module))
			depth = i;
	for (size_t i = 0; i < depth; i++) {
		struct frame frame = native->frames[i];

		frame.origin = origin_of(reading, frame.module);
		backtrace_add(&kept->frames, &frame);
	}
	VEC_EACH(frame, &reading->source.stack.frames)
		backtrace_add(&kept->frames, frame);
	symbolize_origins(stacks->symbols, &kept->frames, stacks->with_lines);
	if (reading->source.unsupported && *reading->source.unsupported)
		kept->unsupported = xstrdup(reading->source.unsupported);
	if (reading->is_launched || reading->process->launch.is_entered)
		strings_add_all(&kept->launchers, &reading->process->launch.launchers);
	stack_copy(&kept->native, native);
	kept->stack = (struct stack){
		.id = id_of(reading),
		.depth = kept->frames.frames.count,
		.frames = kept->frames.frames.items,
		.native = &kept->native,
		.launchers = &kept->launchers,
		.is_managed = reading->is_interpreter || has_go_frames(&kept->frames),
		.is_shell = reading->process->interpreter.ops == &shell_language,
		.loads_code = reading->loads_code,
		.unsupported = kept->unsupported,
	};
	return kept;
}

static bool has_named_frames(struct source_stacks *stacks, const struct stack *native)
{
	for (size_t i = 0; i < native->depth; i++) {
		const char *module = native->frames[i].module;

		if ((!i || module != native->frames[i - 1].module) && !module_is_libc(module) &&
		    symbols_language(stacks->symbols, module))
			return true;
	}
	return false;
}

const struct stack *source_stacks_extend(struct source_stacks *stacks,
					 const struct stopped_thread *thread,
					 const struct stack *native)
{
	AUTO(reading_free) struct reading reading;

	read_stop(stacks, thread, native, &reading);
	if (!reading.has_own_id && !reading.source.unsupported &&
	    !reading.process->launch.is_entered && !has_named_frames(stacks, native))
		return native;
	uint64_t key = hash_number(hash_number(HASH_START, native->id), reading.has_own_id);

	/* The id may leave out the first caller, if that is Go's runtime. */
	key = hash_number(key, native->depth > 1 ? native->frames[1].offset : 0);
	key = hash_strings(key, &reading.process->launch.launchers);
	VEC_EACH(frame, &reading.source.stack.frames)
		key = hash_number(
			hash_string(hash_string(key, frame->module), or_empty(frame->function)),
			frame->offset);
	struct kept_stack *kept = map_get(&stacks->kept, key);

	if (!kept && stacks->kept.count == MAX_KEPT)
		return native;
	if (!kept)
		map_put(&stacks->kept, key, kept = keep(stacks, &reading));
	kept->native.layout = native->layout;
	if (!reading.has_own_id)
		kept->stack.layout = native->layout;
	return &kept->stack;
}

bool source_stacks_python_layout(struct source_stacks *stacks, pid_t pid,
				 struct sf_python_layout *out)
{
	struct interpreter *interpreter = &process_of(stacks, pid)->interpreter;

	interpreter_search(interpreter, pid, &stacks->files);
	return interpreter->ops == &python_language &&
	       python_layout_for_copies(interpreter->state, out);
}

struct call_set source_stacks_calls(void)
{
	struct call_set calls = { 0 };

	call_set_parse("?open,openat,?creat,execve," NOTE_CALL, &calls, &(struct error){ 0 });
	return calls;
}

bool call_is_note(const struct event *call)
{
	return (uint32_t)call->args[0] == NOTE_FD && syscall_is_among(call->call, NOTE_CALL);
}

static void take_note(const struct interpreter *interpreter, const struct stopped_thread *thread)
{
	struct iovec piece;

	if (!interpreter->ops->take_note ||
	    !memory_read_all(thread->tid, thread->call->args[1], &piece, sizeof(piece)) ||
	    piece.iov_len > MAX_NOTE_SIZE)
		return;
	AUTO_FREE char *text = xcalloc(piece.iov_len + 1, 1);

	if (memory_read_all(thread->tid, (uint64_t)piece.iov_base, text, piece.iov_len))
		interpreter->ops->take_note(interpreter->state, thread, text);
}

void source_stacks_take_call(struct source_stacks *stacks, const struct stopped_thread *thread)
{
	bool is_note = call_is_note(thread->call);
	bool is_exec = !is_note && syscall_is_among(thread->call->call, "execve");

	if (!is_note && !is_exec && !call_opens_to_write(thread->call))
		return;
	struct process *process = process_of(stacks, thread->pid);
	struct interpreter *interpreter = &process->interpreter;

	interpreter_search(interpreter, thread->pid, &stacks->files);
	if (is_exec) {
		launch_begin_exec(&process->launch, interpreter, thread);
	} else if (interpreter->ops && is_note) {
		take_note(interpreter, thread);
	} else if (interpreter->ops && interpreter->ops != &shell_language) {
		struct source_frames source = { 0 };

		interpreter->ops->read(interpreter->state, thread, &source);
		if (cut_at_import(interpreter->ops, &source.stack))
			backtrace_free(&source.stack);
		openers_add(&process->openers, thread, source.stack);
	}
}

static void free_process(void *value)
{
	struct process *process = value;

	if (!process)
		return;
	interpreter_free(&process->interpreter);
	launch_free(&process->launch);
	openers_free(&process->openers);
	free(process);
}

void source_stacks_exit(struct source_stacks *stacks, pid_t pid)
{
	free_process(map_remove(&stacks->processes, pid));
}

void source_stacks_fork(struct source_stacks *stacks, pid_t child, pid_t parent)
{
	const struct process *source = map_get(&stacks->processes, parent);

	if (source)
		process_of(stacks, child)->launch = launch_after_fork(&source->launch);
}

void source_stacks_exec(struct source_stacks *stacks, pid_t pid)
{
	struct process *old = map_remove(&stacks->processes, pid);

	if (old)
		process_of(stacks, pid)->launch =
			launch_after_exec(&old->launch, stacks->entry_scripts);
	free_process(old);
}

void source_stacks_set_root(struct source_stacks *stacks, const char *root)
{
	symbols_free(stacks->symbols);
	stacks->symbols = symbols_new(root);
}

void source_stacks_set_entry_scripts(struct source_stacks *stacks, const struct strings *names)
{
	stacks->entry_scripts = names;
}

void source_stacks_want_lines(struct source_stacks *stacks, bool with_lines)
{
	stacks->with_lines = with_lines;
}

struct source_stacks *source_stacks_new(void)
{
	struct source_stacks *stacks = NEW(struct source_stacks);

	stacks->symbols = symbols_new(NULL);
	return stacks;
}

static void free_kept(void *value)
{
	struct kept_stack *kept = value;

	backtrace_free(&kept->frames);
	stack_free(&kept->native);
	strings_free(&kept->launchers);
	free(kept->unsupported);
	free(kept);
}

void source_stacks_free(struct source_stacks *stacks)
{
	map_free(&stacks->processes, free_process);
	map_free(&stacks->kept, free_kept);
	interpreter_files_free(&stacks->files);
	symbols_free(stacks->symbols);
	free(stacks);
}
