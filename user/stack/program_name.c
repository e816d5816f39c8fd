#include "stack/program_name.h"

#include "base/auxv.h"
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

	process_read(pid, "auxv", &vector);
	memory_read(pid, auxv_value(vector.bytes, vector.length, AT_EXECFN), path,
		    sizeof(path) - 1);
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
