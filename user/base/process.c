#include "base/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PF_FORKNOEXEC 0x00000040
#define PF_KTHREAD 0x00200000

/* Field numbers of /proc/PID/stat, as in proc(5). */
enum {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
};

pid_t process_clone(uint64_t flags, int exit_signal, int cgroup)
{
	struct clone_args args = {
		.flags = flags | CLONE_INTO_CGROUP,
		.exit_signal = exit_signal,
		.cgroup = cgroup,
	};

	/* Plain clone where it is enough: containers often forbid clone3. */
	if (cgroup < 0)
		return (pid_t)syscall(SYS_clone, flags | exit_signal, NULL, NULL, NULL, NULL);
	return (pid_t)syscall(SYS_clone3, &args, sizeof(args));
}

int process_reap(pid_t pid)
{
	int status = 0;

	do {
		if (TEMP_FAILURE_RETRY(waitpid(pid, &status, __WALL)) < 0)
			return -1;
	} while (WIFSTOPPED(status));
	return status;
}

int process_copy_fd(pid_t pid, int fd)
{
	AUTO_FD int process = (int)syscall(SYS_pidfd_open, pid, 0);

	return process < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, process, fd, 0);
}

int process_read(pid_t tid, const char *name, struct text *out)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", tid, name);

	return file_read_at(AT_FDCWD, path, out);
}

char *process_link(pid_t tid, const char *name)
{
	AUTO_FREE char *path = xformat("/proc/%d/%s", tid, name);

	return path_read_link(AT_FDCWD, path);
}

long process_status_number(const struct text *status, const char *key)
{
	AUTO_FREE char *start = xformat("\n%s:", key);
	const char *line = strstr(text_string(status), start);

	if (!line)
		return -1;
	const char *tab = memrchr(line, '\t', strchrnul(line + 1, '\n') - line);

	return tab ? strtol(tab, NULL, 10) : -1;
}

static bool read_stat(pid_t pid, const char *name, struct proc_stat *out)
{
	AUTO(text_free) struct text line = { 0 };
	uint64_t fields[STAT_START_TIME + 1];
	/* The command name comes before the state, and may contain spaces and parentheses. */
	char *at = process_read(pid, name, &line) < 0 ? NULL : strrchr(text_string(&line), ')');

	if (!at || strlen(at) < strlen(") S 1"))
		return false;
	out->state = at[2];
	at += strlen(") S");
	for (size_t i = STAT_PARENT; i < COUNT_OF(fields); i++)
		fields[i] = strtoull(at, &at, 10);
	out->parent = (pid_t)fields[STAT_PARENT];
	out->is_kernel_thread = fields[STAT_FLAGS] & PF_KTHREAD;
	out->has_called_exec = !(fields[STAT_FLAGS] & PF_FORKNOEXEC);
	out->threads = fields[STAT_THREADS];
	out->start_ticks = fields[STAT_START_TIME];
	out->cpu_ns = (fields[STAT_USER_TIME] + fields[STAT_SYSTEM_TIME]) *
		      (SECOND / sysconf(_SC_CLK_TCK));
	return true;
}

bool proc_stat_read(pid_t pid, struct proc_stat *out)
{
	return read_stat(pid, "stat", out);
}

bool proc_stat_has_exited(const struct proc_stat *info)
{
	return (info->state == 'Z' || info->state == 'X') && info->threads <= 1;
}

bool proc_stat_read_thread(pid_t pid, pid_t tid, struct proc_stat *out)
{
	AUTO_FREE char *name = xformat("task/%d/stat", tid);

	return read_stat(pid, name, out);
}
