#include "base/process.h"

#include "base/file.h"
#include "base/path.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t process_clone(uint64_t flags, int exit_signal, int cgroup)
{
	struct clone_args args = {
		.flags = flags | CLONE_INTO_CGROUP,
		.exit_signal = exit_signal,
		.cgroup = cgroup,
	};

	/* The old call where it will do: containers often bar the new one. */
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
