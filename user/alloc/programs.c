#include "alloc/programs.h"

#include "alloc/patch.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "shim_abi.h"

static void note(struct programs *programs, const char *path, const char *reason)
{
	AUTO_FREE char *sentence =
		xformat("no allocation of %s was failed, because %s", path_last(path), reason);

	if (programs->not_covered && strings_find(programs->not_covered, sentence) < 0)
		strings_add(programs->not_covered, sentence);
}

void programs_note_runtime(struct programs *programs, const char *path, const char *runtime)
{
	AUTO_FREE char *reason =
		xformat("it is a managed runtime (%s); --include runtime fails its calls of malloc",
			runtime);

	note(programs, path, reason);
}

static void note_unreached(struct programs *programs, pid_t pid)
{
	AUTO_FREE char *path = map_remove(&programs->unreached, pid);

	if (path)
		note(programs, path,
		     "it ran without LD_PRELOAD, as a setuid program does, or one that is given a "
		     "new environment");
}

const struct elf_file *programs_file(struct programs *programs, const char *path)
{
	uint64_t key = hash_string(HASH_START, path);

	if (!map_get(&programs->files, key))
		map_put(&programs->files, key, elf_file_open(path));
	return map_get(&programs->files, key);
}

bool programs_is_patched(const struct programs *programs, const char *path)
{
	return map_get(&programs->patched, hash_string(HASH_START, path));
}

/* The file at a program's path may be another by now, or under another root. */
static struct elf_file *open_program(pid_t pid)
{
	AUTO_FREE char *link = xformat("/proc/%d/exe", pid);

	return elf_file_open(link);
}

static const char *runtime_in(const struct elf_file *program)
{
	if (elf_file_has_section(program, ".go.buildinfo"))
		return "Go";
	for (size_t i = 0; i < SHIM_RUNTIME_COUNT; i++)
		if (elf_file_symbol(program, shim_runtimes[i].function))
			return shim_runtimes[i].name;
	return NULL;
}

static void take_exec(struct programs *programs, pid_t pid, const char *path)
{
	AUTO(elf_file_free_at) struct elf_file *program = open_program(pid);
	const char *runtime = runtime_in(program);

	note_unreached(programs, pid);
	if (program->word_size != sizeof(void *)) {
		note(programs, path,
		     program->word_size ? "it is a 32-bit program" : "it cannot be read");
	} else if (runtime && !programs->with_runtime) {
		programs_note_runtime(programs, path, runtime);
	} else if (elf_file_symbol(program, "malloc")) {
		if (!patch_begin(pid, program))
			note(programs, path, "it has its own malloc, and cannot be patched");
	} else if (!program->has_interpreter) {
		note(programs, path, "it is linked statically, and has no symbol for malloc");
	} else {
		map_put(&programs->unreached, pid, xstrdup(path));
	}
}

static void take_mapped(struct programs *programs, const struct event *event)
{
	AUTO(elf_file_free_at) struct elf_file *program = open_program(event->pid);
	AUTO_FREE char *path = process_link(event->pid, "exe");

	if (!path || program->word_size != sizeof(void *))
		return;
	if (patch_finish(event->pid, program, event->args))
		map_put(&programs->patched, hash_string(HASH_START, path), programs);
	else
		note(programs, path, "it has its own malloc, and cannot be patched");
}

static void take_loaded(struct programs *programs, const struct event *event)
{
	AUTO_FREE char *path = map_remove(&programs->unreached, event->pid);
	uint64_t runtime = event->args[1] - 1;

	if (path && runtime < SHIM_RUNTIME_COUNT && !programs->with_runtime)
		programs_note_runtime(programs, path, shim_runtimes[runtime].name);
}

void programs_take(struct programs *programs, const struct event *event)
{
	if (event->type == EVENT_EXEC && event->path)
		take_exec(programs, event->pid, event->path);
	else if (event->type == EVENT_EXIT)
		note_unreached(programs, event->pid);
	else if (event->type == EVENT_CALL && event->args[0] == SHIM_MARK_MAPPED)
		take_mapped(programs, event);
	else if (event->type == EVENT_CALL && event->args[0] == SHIM_MARK_LOADED)
		take_loaded(programs, event);
}

void programs_finish(struct programs *programs)
{
	while (programs->unreached.count)
		note_unreached(programs, (pid_t)map_next(&programs->unreached, NULL)->key);
}
