#include "language/shell.h"

#include "base/path.h"
#include "base/process.h"
#include "base/quote.h"
#include "language/bash.h"
#include "syscall/structs.h"

#include <unistd.h>

#define MAX_WORDS 8
#define MAX_WORD 80
#define PARSER "(start-up and parsing)"

struct shell {
	char *script; /* absolute */
	char *name;   /* as it was given */
	bool is_bash;
	struct bash bash;
};

/* The first operand, unless the commands come from -c or from standard input. */
static char *find_script(pid_t pid)
{
	AUTO(text_free) struct text words = { 0 };

	process_read(pid, "cmdline", &words);

	const char *word = text_string(&words), *end = word + words.length;

	for (bool is_value = false; (word += strlen(word) + 1) < end;) {
		bool is_short = !is_value && (word[0] == '-' || word[0] == '+') && word[1] != '-';

		if (is_short && strpbrk(word, "cs"))
			return NULL;
		if (!is_value && !is_short && word[0] != '-')
			return xstrdup(word);
		is_value = is_short && strpbrk(word, "oO");
	}
	return NULL;
}

/* A script may have left the directory that its names start from, but the tracer has not. */
static char *find_file(pid_t pid, const char *name)
{
	AUTO_FREE char *first = path_absolute(name);
	AUTO_FREE char *directory = process_link(pid, "cwd");

	return !directory || access(first, F_OK) == 0 ? TAKE(first) : path_join(directory, name);
}

/* BusyBox is whichever program it was started as. */
static char *program_name(const struct loaded_module *module)
{
	AUTO(text_free) struct text words = { 0 };

	if (strcmp(path_last(module->path), "busybox") != 0)
		return xstrdup(path_last(module->path));
	process_read(module->pid, "cmdline", &words);
	return xstrdup(path_last(text_string(&words)));
}

static void *open_shell(const struct loaded_module *module)
{
	static const char *const others[] = { "dash", "ash", "sh", "zsh", "ksh", "ksh93", "mksh" };
	AUTO_FREE char *name = program_name(module);
	struct shell shell = { 0 };
	bool is_shell = shell.is_bash = bash_open(module, &shell.bash);

	for (size_t i = 0; i < COUNT_OF(others); i++)
		is_shell |= strcmp(name, others[i]) == 0;
	if (!is_shell || !(shell.name = find_script(module->pid)))
		return NULL;
	shell.script = find_file(module->pid, shell.name);
	return xmemdup(&shell, sizeof(shell));
}

static void close_shell(void *state)
{
	struct shell *shell = state;

	free(shell->script);
	free(shell->name);
	free(shell);
}

/* An installed script is not the user's, unless it lies in the working directory. */
static enum code_origin origin_of(const char *path)
{
	static const char *const places[] = { "/bin/", "/sbin/", "/libexec/", "/shims/" };
	AUTO_FREE char *directory = path_absolute(".");
	const char *inside = strcmp(directory, "/") != 0 ? after_prefix(path, directory) : NULL;

	if (strstr(path, "/node_modules/") || (inside && strstr(inside, "/.")))
		return ORIGIN_LIBRARY;
	if (inside)
		return ORIGIN_OWN;
	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (strstr(path, places[i]))
			return ORIGIN_LIBRARY;
	return after_prefix(path, "/usr/") || after_prefix(path, "/etc/") || strstr(path, "/.")
		       ? ORIGIN_LIBRARY
		       : ORIGIN_OWN;
}

static void add_frame(struct backtrace *out, const char *path, const char *function, uint64_t line)
{
	backtrace_add(out, &(struct frame){ path, line, function, path, line, LANGUAGE_SHELL,
					    .origin = strcmp(or_empty(function), PARSER) == 0
							      ? ORIGIN_RUNTIME
							      : origin_of(path) });
}

static void read_shell(void *state, const struct stopped_thread *thread, struct source_frames *out)
{
	const struct shell *shell = state;
	AUTO(backtrace_free) struct backtrace frames = { 0 };

	if (!shell->is_bash || !bash_read(&shell->bash, thread->tid, &frames))
		add_frame(&out->stack, shell->script, NULL, 0);
	else if (!frames.frames.count)
		add_frame(&out->stack, shell->script, PARSER, 0);
	VEC_EACH(frame, &frames.frames) {
		AUTO_FREE char *path = strcmp(frame->file, shell->name) == 0
					       ? xstrdup(shell->script)
					       : find_file(thread->pid, frame->file);

		add_frame(&out->stack, path, frame->function, frame->line);
	}
}

static char *command_text(const struct stopped_thread *thread)
{
	AUTO(strings_free) struct strings words = { 0 };
	const struct event *exec = thread->call;
	uint64_t address = 0;

	for (size_t i = 0;
	     i < MAX_WORDS && read_abi_word(thread->tid, exec->abi, exec->args[1], i, &address) &&
	     address;
	     i++) {
		char word[MAX_WORD];

		word[memory_read(thread->tid, address, word, sizeof(word) - 1)] = '\0';
		strings_add(&words, word);
	}
	return quote_command_label(&words);
}

void shell_read_command(void *state, const struct stopped_thread *thread, struct backtrace *out)
{
	struct source_frames source = { 0 };

	read_shell(state, thread, &source);
	*out = source.stack;
	if (out->frames.count != 1 || out->frames.items[0].line)
		return;
	AUTO_FREE char *command = command_text(thread);

	backtrace_free(out);
	add_frame(out, ((const struct shell *)state)->script, command, 0);
}

static bool owns_module(UNUSED const char *path)
{
	return false;
}

static bool loads_code(const struct frame *frame)
{
	return strcmp(or_empty(frame->function), PARSER) == 0;
}

const struct language_ops shell_language = {
	.reads_32_bits = true,
	.loads_code = loads_code,
	.open = open_shell,
	.close = close_shell,
	.read = read_shell,
	.owns_module = owns_module,
};
