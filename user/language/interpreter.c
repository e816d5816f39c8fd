#include "language/interpreter.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"

#include <stdio.h>

#define MAX_BLIND_SEARCHES 500 /* more calls than it takes to load a program's libraries */

static const struct language_ops *const languages[] = {
#define LANGUAGE(name) &(name),
#include "languages.inc"
#undef LANGUAGE
};

static bool is_first_try(struct interpreter *interpreter, const char *path)
{
	uint64_t key = hash_string(HASH_START, path);

	if (map_get(&interpreter->tried, key))
		return false;
	map_put(&interpreter->tried, key, interpreter);
	return true;
}

static const struct elf_file *open_file(struct map *files, pid_t pid, uint64_t inode,
					const char *path)
{
	uint64_t key = hash_string(hash_number(HASH_START, inode), path);

	if (!map_get(files, key)) {
		AUTO_FREE char *inside = xformat("/proc/%d/root%s", pid, path);

		map_put(files, key, elf_file_open(inside));
	}
	return map_get(files, key);
}

static void read_nothing(void *reason, UNUSED const struct stopped_thread *thread,
			 struct source_frames *out)
{
	out->unsupported = reason;
}

static bool owns_nothing(UNUSED const char *path)
{
	return false;
}

static void give_up_on_32_bits(struct interpreter *interpreter)
{
	static const struct language_ops unread = { .close = free,
						    .read = read_nothing,
						    .owns_module = owns_nothing };

	interpreter->ops->close(interpreter->state);
	interpreter->ops = &unread;
	interpreter->state = xformat("%s is a 32-bit interpreter", path_last(interpreter->module));
}

static void try_module(struct interpreter *interpreter, const struct loaded_module *module)
{
	for (size_t i = 0; i < COUNT_OF(languages) && !interpreter->ops; i++) {
		interpreter->state = languages[i]->open(module);
		if (!interpreter->state)
			continue;
		interpreter->ops = languages[i];
		interpreter->module = xstrdup(module->path);
		if (module->file->word_size != sizeof(void *) && !languages[i]->reads_32_bits)
			give_up_on_32_bits(interpreter);
	}
}

void interpreter_search(struct interpreter *interpreter, pid_t pid, struct map *files)
{
	AUTO(text_free) struct text maps = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	if (interpreter->ops || process_read(pid, "maps", &maps) < 0)
		return;
	strings_split(&lines, text_string(&maps), "\n");
	VEC_EACH(line, &lines) {
		AUTO(strings_free) struct strings fields = { 0 };
		const char *path = strchr(*line, '/');

		if (!path || interpreter->ops || module_is_libc(path) ||
		    after_prefix(path, "/dev/"))
			continue;
		/* The addresses, the rights, the offset, the device and the inode. */
		strings_split(&fields, *line, " ");
		if (fields.count < 6 || strtoull(fields.items[2], NULL, 16) ||
		    !is_first_try(interpreter, path))
			continue;
		const struct elf_file *file =
			open_file(files, pid, strtoull(fields.items[4], NULL, 10), path);

		if (file->word_size)
			try_module(interpreter, &(struct loaded_module){ pid, path, file,
									 strtoull(*line, NULL, 16) -
										 file->start });
	}
}

void interpreter_search_for(struct interpreter *interpreter, pid_t pid, struct map *files,
			    const struct stack *native)
{
	for (size_t i = 0; i < native->depth && !interpreter->ops; i++) {
		const char *module = native->frames[i].module;

		if ((i && module == native->frames[i - 1].module) ||
		    map_get(&interpreter->tried, hash_string(HASH_START, module)))
			continue;
		interpreter_search(interpreter, pid, files);
		/* musl is its own loader and ends every stack, so no frame tells of a new library.
		 */
		if (native->depth > 1 || !module_is_libc(module) ||
		    ++interpreter->blind_searches > MAX_BLIND_SEARCHES)
			is_first_try(interpreter, module);
	}
}

bool interpreter_owns(const struct interpreter *interpreter, const char *module)
{
	return strcmp(module, interpreter->module) == 0 || interpreter->ops->owns_module(module);
}

void interpreter_free(struct interpreter *interpreter)
{
	if (interpreter->ops)
		interpreter->ops->close(interpreter->state);
	free(interpreter->module);
	map_free(&interpreter->tried, NULL);
	*interpreter = (struct interpreter){ 0 };
}

static void free_file(void *file)
{
	elf_file_free(file);
}

void interpreter_files_free(struct map *files)
{
	map_free(files, free_file);
}
