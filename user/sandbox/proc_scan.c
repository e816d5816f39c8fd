#include "sandbox/proc_scan.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

#include <unistd.h>

/* Fields of /proc/PID/stat, counted from the one after the name. */
enum {
	STAT_STATE,
	STAT_USER_TIME = 11,
	STAT_SYSTEM_TIME
};

static uint64_t field(const struct strings *fields, size_t index)
{
	return index < fields->count ? strtoull(fields->items[index], NULL, 0) : 0;
}

static bool count_thread(struct census *census, pid_t pid, const char *tid)
{
	AUTO_FREE char *name = xformat("task/%s/stat", tid);
	AUTO(text_free) struct text line = { 0 };
	AUTO(strings_free) struct strings fields = { 0 };

	if (process_read(pid, name, &line) < 0 || !strrchr(text_string(&line), ')'))
		return false;
	strings_split(&fields, strrchr(line.bytes, ')') + 1, " ");
	if (!fields.count || strchr("ZX", fields.items[STAT_STATE][0]))
		return false;
	*VEC_ADD(&census->threads) = (struct census_thread){
		.pid = pid,
		.tid = (pid_t)strtol(tid, NULL, 10),
		.state = fields.items[STAT_STATE][0],
		.cpu_ns = (field(&fields, STAT_USER_TIME) + field(&fields, STAT_SYSTEM_TIME)) *
			  (SECOND / sysconf(_SC_CLK_TCK)),
	};
	return true;
}

static void count_process(struct census *census, pid_t pid)
{
	AUTO_FREE char *tasks = xformat("/proc/%d/task", pid);
	AUTO(strings_free) struct strings tids = { 0 };
	AUTO(strings_free) struct strings pages = { 0 };
	AUTO(text_free) struct text memory = { 0 };
	bool alive = false;

	folder_list(AT_FDCWD, tasks, &tids);
	VEC_EACH(tid, &tids)
		alive |= count_thread(census, pid, *tid);
	census->processes += alive;
	process_read(pid, "statm", &memory);
	strings_split(&pages, text_string(&memory), " ");
	census->resident += (field(&pages, 1) - field(&pages, 2)) * getpagesize();
}

static int compare_threads(const void *a, const void *b)
{
	const struct census_thread *one = a, *other = b;

	return one->pid != other->pid ? one->pid - other->pid : one->tid - other->tid;
}

void census_take(struct census *census)
{
	AUTO(strings_free) struct strings names = { 0 };

	census->threads.count = census->processes = census->resident = 0;
	folder_list(AT_FDCWD, "/proc", &names);
	VEC_EACH(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 1)
			count_process(census, pid);
	}
	VEC_SORT(&census->threads, compare_threads);
}

uint32_t census_descriptors(const struct census *census)
{
	uint32_t count = 0;

	VEC_EACH(thread, &census->threads) {
		AUTO_FREE char *folder = xformat("/proc/%d/fd", thread->pid);
		AUTO(strings_free) struct strings names = { 0 };

		if (thread->pid == thread->tid && folder_list(AT_FDCWD, folder, &names) == 0)
			count += names.count;
	}
	return count;
}

const struct syscall *census_call(pid_t tid, uint64_t args[CENSUS_ARGS])
{
	AUTO(text_free) struct text line = { 0 };
	AUTO(strings_free) struct strings fields = { 0 };

	/* The number, the arguments, the stack pointer, and the instruction pointer. */
	process_read(tid, "syscall", &line);
	strings_split(&fields, text_string(&line), " ");
	for (size_t i = 0; args && i < CENSUS_ARGS; i++)
		args[i] = field(&fields, 1 + i);
	if (field(&fields, 1 + CENSUS_ARGS) <= UINT32_MAX ||
	    field(&fields, 0) >= SYSCALL_NUMBER_LIMIT)
		return NULL;
	return syscall_numbered(ABI_64, field(&fields, 0));
}

void census_free(struct census *census)
{
	VEC_FREE(&census->threads);
}
