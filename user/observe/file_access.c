#include "observe/file_access.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"

#include <fcntl.h>
#include <sys/param.h>

#define OPENS "open openat"
#define READS "openat2 execve execveat rename renameat renameat2 link linkat"
#define LISTINGS "getdents getdents64"
#define LOOKUPS                                                                                    \
	"stat lstat stat64 lstat64 fstatat64 newfstatat statx access faccessat faccessat2 "        \
	"readlink readlinkat"

struct call_set file_access_calls(void)
{
	struct call_set calls = { 0 };

	for (size_t i = 0; i < syscall_count(); i++)
		if (syscall_is_among(syscall_at(i),
				     OPENS " " READS " " LISTINGS " " LOOKUPS " creat"))
			call_set_add(&calls, syscall_at(i));
	return calls;
}

void file_access_add(struct file_access_log *log, const char *path, enum input_use use)
{
	AUTO_FREE char *absolute = path_absolute(path);
	uint64_t key = hash_string(HASH_START, absolute);
	uintptr_t position = (uintptr_t)map_get(&log->index, key);

	if (map_get(&log->written, key) || (use == INPUT_LOOKED_UP && map_get(&log->appended, key)))
		return;
	if (!position) {
		VEC_ADD(&log->out->list)->path = TAKE(absolute);
		position = log->out->list.count;
		map_put(&log->index, key, (void *)position);
	}
	struct input_file *file = &log->out->list.items[position - 1];

	file->use = MAX(file->use, use);
}

void file_access_add_written(struct file_access_log *log, const char *path)
{
	AUTO_FREE char *absolute = path_absolute(path);

	map_put(&log->written, hash_string(HASH_START, absolute), log);
}

/* The kernel itself opens the program and its loader. Just after an exec, nothing else is mapped.
 */
static void add_mapped_files(struct file_access_log *log, pid_t pid)
{
	AUTO(text_free) struct text maps = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	process_read(pid, "maps", &maps);
	strings_split(&lines, text_string(&maps), "\n");
	VEC_EACH(line, &lines)
		if (strchr(*line, '/'))
			file_access_add(log, strchr(*line, '/'), INPUT_READ);
}

/* O_RDONLY for a call that opens nothing. */
static uint64_t open_flags(const struct event *event)
{
	if (syscall_is_among(event->call, OPENS))
		return event->args[syscall_find_arg(event->call, "p") + 1];
	return syscall_is_among(event->call, "creat") ? O_WRONLY | O_TRUNC : O_RDONLY;
}

static bool truncates(const struct event *event)
{
	return open_flags(event) & O_TRUNC;
}

static bool only_writes(const struct event *event)
{
	return (open_flags(event) & O_ACCMODE) == O_WRONLY || truncates(event);
}

void file_access_take(struct file_access_log *log, const struct event *event)
{
	if (event->type == EVENT_EXEC) {
		if (event->path)
			file_access_add(log, event->path, INPUT_READ);
		add_mapped_files(log, event->pid);
	}
	if (event->type != EVENT_CALL || !event->path)
		return;
	/* After a write that keeps the old content, as an append does, that content may still be
	 * read. */
	if (only_writes(event) && event->result >= 0)
		map_put(truncates(event) ? &log->written : &log->appended,
			hash_string(HASH_START, event->path), log);
	else if (syscall_is_among(event->call, LISTINGS))
		file_access_add(log, event->path, INPUT_LISTED);
	else if (syscall_is_among(event->call, OPENS " " READS) && !only_writes(event))
		file_access_add(log, event->path, INPUT_READ);
	else if (syscall_is_among(event->call, LOOKUPS))
		file_access_add(log, event->path, INPUT_LOOKED_UP);
}
