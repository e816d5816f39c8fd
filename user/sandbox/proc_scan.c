#include "sandbox/proc_scan.h"

#include "base/file.h"
#include "base/process.h"
#include "syscall/indirect.h"
#include "syscall/program_abi.h"

#include <unistd.h>

static uint64_t field(const struct strings *fields, size_t index)
{
	return index < fields->count ? strtoull(fields->items[index], NULL, 0) : 0;
}

static bool count_thread(struct proc_scan *scan, pid_t pid, pid_t tid)
{
	struct proc_stat stat;

	if (!proc_stat_read_thread(pid, tid, &stat) || strchr("ZX", stat.state))
		return false;
	*VEC_ADD(&scan->threads) = (struct scanned_thread){ pid, tid, stat.state, stat.cpu_ns };
	return true;
}

static void count_process(struct proc_scan *scan, pid_t pid)
{
	AUTO_FREE char *tasks = xformat("/proc/%d/task", pid);
	AUTO(strings_free) struct strings tids = { 0 };
	AUTO(strings_free) struct strings pages = { 0 };
	AUTO(text_free) struct text memory = { 0 };
	bool alive = false;

	dir_list(AT_FDCWD, tasks, &tids);
	VEC_EACH(tid, &tids)
		alive |= count_thread(scan, pid, (pid_t)strtol(*tid, NULL, 10));
	scan->processes += alive;
	process_read(pid, "statm", &memory);
	strings_split(&pages, text_string(&memory), " ");
	scan->resident += (field(&pages, 1) - field(&pages, 2)) * getpagesize();
}

static int compare_threads(const void *a, const void *b)
{
	const struct scanned_thread *one = a, *other = b;

	return one->pid != other->pid ? one->pid - other->pid : one->tid - other->tid;
}

void proc_scan(struct proc_scan *scan)
{
	AUTO(strings_free) struct strings names = { 0 };

	scan->threads.count = scan->processes = scan->resident = 0;
	dir_list(AT_FDCWD, "/proc", &names);
	VEC_EACH(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);

		if (pid > 1)
			count_process(scan, pid);
	}
	VEC_SORT(&scan->threads, compare_threads);
}

uint32_t proc_scan_descriptors(const struct proc_scan *scan)
{
	uint32_t count = 0;

	VEC_EACH(thread, &scan->threads) {
		AUTO_FREE char *directory = xformat("/proc/%d/fd", thread->pid);
		AUTO(strings_free) struct strings names = { 0 };

		if (thread->pid == thread->tid && dir_list(AT_FDCWD, directory, &names) == 0)
			count += names.count;
	}
	return count;
}

const struct syscall *thread_blocked_call(pid_t tid, uint64_t args[PROC_SCAN_ARGS])
{
	AUTO(text_free) struct text line = { 0 };
	AUTO(strings_free) struct strings fields = { 0 };

	/* The number, the arguments, the stack pointer, and the instruction pointer. */
	process_read(tid, "syscall", &line);
	strings_split(&fields, text_string(&line), " ");
	if (fields.count <= 1 + PROC_SCAN_ARGS || field(&fields, 0) >= SYSCALL_NUMBER_LIMIT)
		return NULL;
	enum abi abi = field(&fields, 1 + PROC_SCAN_ARGS) > UINT32_MAX ? ABI_64 : program_abi(tid);
	const struct syscall *call =
		abi <= ABI_32 ? syscall_numbered(abi, field(&fields, 0)) : NULL;
	const struct indirect_call *carried =
		call ? indirect_call_find(call, abi, field(&fields, 1)) : NULL;
	uint64_t block = 0;

	for (size_t i = 0; args && i < PROC_SCAN_ARGS; i++)
		args[i] = field(&fields, 1 + i);
	if (!carried)
		return call;
	return !args || indirect_call_unpack(carried, tid, args, &block)
		       ? syscall_named(carried->name)
		       : NULL;
}

void proc_scan_free(struct proc_scan *scan)
{
	VEC_FREE(&scan->threads);
}
