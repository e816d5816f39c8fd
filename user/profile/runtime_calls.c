#include "profile/runtime_calls.h"

#include "base/file.h"
#include "base/path.h"
#include "model/backtrace.h"
#include "profile/profile.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Many images have / as their working directory, and not all below that is data. */
static bool is_of_system(const char *path)
{
	return path_is_under(path, "/usr") || path_is_under(path, "/etc") ||
	       after_prefix(path, "/lib") || path_is_under(path, "/bin") ||
	       path_is_under(path, "/sbin");
}

bool is_data_file(const char *path, unsigned traits, const char *directory)
{
	return !(traits & TRAIT_KERNEL_FILE) &&
	       (traits & (TRAIT_WRITTEN | TRAIT_CREATES) ||
		(path_is_under(path, directory) && (directory[1] || !is_of_system(path))));
}

/* A runtime takes memory whenever its heap is full, whichever line happens to be running. */
static bool takes_memory(const struct event *call)
{
	return syscall_is_among(call->call, "brk mremap mprotect") ||
	       (syscall_is_among(call->call, "mmap") && call->args[3] & MAP_ANONYMOUS);
}

static bool has_function(const struct stack *stack, const char *part)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (strstr(or_empty(stack->frames[i].function), part))
			return true;
	return false;
}

static bool has_language(const struct stack *stack, enum language language)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].language == language)
			return true;
	return false;
}

/* A script that only started the process does not ask for its calls. */
static bool is_of_process(const struct frame *frame)
{
	return frame->language != LANGUAGE_SHELL;
}

static bool has_foreign_frame(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth && is_of_process(&stack->frames[i]); i++)
		if (stack->frames[i].origin != ORIGIN_RUNTIME)
			return true;
	return false;
}

/* Go's runtime makes its calls directly. Everything else goes through the package syscall. */
static bool is_asked_for_in_go(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = &stack->frames[i];

		if (frame->origin != ORIGIN_RUNTIME)
			return !has_function(&(struct stack){ .depth = i, .frames = stack->frames },
					     "runtime.");
		if (after_prefix(or_empty(frame->function), "syscall."))
			return has_foreign_frame(stack) || !has_function(stack, "runtime.doInit");
	}
	return false;
}

/* Whether some code of the program is running, if only in the standard library. */
static bool is_asked_for(const struct stack *stack)
{
	if (has_language(stack, LANGUAGE_GO))
		return is_asked_for_in_go(stack);
	for (size_t i = 0; i < stack->depth && is_of_process(&stack->frames[i]); i++)
		if (frame_is_interpreted(&stack->frames[i]))
			return true;
	/* Rust calls main, and the function of each thread, through this one. */
	return has_foreign_frame(stack) || has_function(stack, "__rust_begin_short_backtrace");
}

static bool holds_code(const char *path)
{
	static const char *const endings[] = { ".py",	     ".pyc", ".js",    ".mjs",
					       ".cjs",	     ".ts",  ".class", ".jar",
					       ".java",	     ".so",  ".node",  "/package.json",
					       "/pyvenv.cfg" };
	struct stat info;
	char start[2];

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (has_suffix(path, endings[i]))
			return true;
	if (strstr(path, "/hsperfdata_") || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))
		return true;
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	return read(fd, start, sizeof(start)) == sizeof(start) && memcmp(start, "#!", 2) == 0;
}

/* An event loop and a last flush work for the program, though none of its code is running. */
static bool works_on_data(const struct event *call, unsigned traits, const char *directory)
{
	if (traits & (TRAIT_TCP | TRAIT_UDP | TRAIT_UNIX))
		return !(traits & TRAIT_OWN_PEER);
	/* A runtime looks at its standard streams as it starts and ends. */
	if (syscall_is_among(call->call, "fstat newfstatat statx fcntl"))
		return false;
	return call->path && is_data_file(call->path, traits, directory) && !holds_code(call->path);
}

/* The shell's own native frames come first, and those of the script that it runs next. */
static const struct frame *running_script(const struct stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (stack->frames[i].language)
			return stack->frames[i].language == LANGUAGE_SHELL ? &stack->frames[i]
									   : NULL;
	return NULL;
}

bool is_runtime_call(const struct event *call, unsigned traits, const char *directory)
{
	const struct stack *stack = call->stack;
	const struct frame *script = stack->is_shell ? running_script(stack) : NULL;

	if (stack->loads_code || (stack->is_managed && takes_memory(call)))
		return true;
	if (stack->is_shell)
		return !script || strcmp(script->file, or_empty(call->path)) == 0;
	if (!stack->is_managed && !has_language(stack, LANGUAGE_RUST))
		return false;
	return !is_asked_for(stack) && !works_on_data(call, traits, directory);
}
