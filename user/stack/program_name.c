#include "stack/program_name.h"

#include "base/path.h"
#include "base/process.h"
#include "base/process_memory.h"

#include <elf.h>
#include <limits.h>
#include <sys/stat.h>

/* Unlike its arguments, this is a string that a program does not rewrite. */
static char *exec_path(pid_t pid)
{
	AUTO(text_free) struct text vector = { 0 };
	char path[PATH_MAX] = "";
	Elf64_auxv_t entry;

	process_read(pid, "auxv", &vector);
	for (size_t at = 0; at + sizeof(entry) <= vector.length; at += sizeof(entry)) {
		memcpy(&entry, vector.bytes + at, sizeof(entry));
		if (entry.a_type == AT_EXECFN)
			memory_read(pid, entry.a_un.a_val, path, sizeof(path) - 1);
	}
	return xstrdup(path);
}

char *program_run_as(pid_t pid, const char *file)
{
	AUTO_FREE char *path = exec_path(pid);

	if (!*path || strcmp(path_last(path), path_last(file)) == 0)
		return NULL;
	AUTO_FREE char *link = xformat("/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
	AUTO_FREE char *program = xformat("/proc/%d/exe", pid);
	struct stat linked, running;

	if (stat(link, &linked) < 0 || stat(program, &running) < 0 ||
	    linked.st_dev != running.st_dev || linked.st_ino != running.st_ino)
		return NULL;
	return TAKE(path);
}
