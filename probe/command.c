/* Command probes. The command has its own process group, which ends with the attempt. */
#include "attempt.h"
#include "base/file.h"
#include "base/process.h"
#include "syscall/names.h"
#include "wait.h"

#include <spawn.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(char *const *argv, int output, pid_t *pid)
{
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
	int code = posix_spawnp(pid, argv[0], &files, &attributes, argv, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	return code;
}

/* Reads until the command has exited, and has left nothing unread. */
static int read_output(pid_t pid, int output, uint64_t deadline, struct text *reply,
		       struct error *err)
{
	AUTO_FD int process = (int)syscall(SYS_pidfd_open, pid, 0);
	struct pollfd fds[] = { { output, POLLIN, 0 }, { process, POLLIN, 0 } };

	while (wait_for_any(fds, COUNT_OF(fds), deadline, err) == 0) {
		char bytes[4096];

		if (!fds[0].revents)
			return 0;
		ssize_t length = read(output, bytes, sizeof(bytes));

		if (length > 0)
			text_append(reply, bytes, MIN((size_t)length, REPLY_LIMIT - reply->length));
		else
			fds[0].fd = -1;
	}
	return -1;
}

static int fail_with_last_line(int status, const struct text *reply, struct error *err)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, text_string(reply), "\r\n");
	if (WIFSIGNALED(status))
		return error_set(err, "killed by %s", signal_label(WTERMSIG(status)).text);
	const char *last = lines.count ? lines.items[lines.count - 1] : "";

	last += strspn(last, " \t");
	return error_set(err, "exit status %d%s%s", WEXITSTATUS(status), *last ? ": " : "", last);
}

int attempt_command(const struct probe *probe, uint64_t deadline, struct text *reply,
		    struct error *err)
{
	int ends[2];
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot make a pipe");
	AUTO_FD int reader = ends[0], writer = ends[1];

	errno = start(probe->argv.items, writer, &pid);
	if (errno)
		return error_sys(err, "cannot run %s", probe->argv.items[0]);
	fd_close(&writer);
	int result = read_output(pid, reader, deadline, reply, err);

	kill(-pid, SIGKILL);
	int status = process_reap(pid);

	return result == 0 && status ? fail_with_last_line(status, reply, err) : result;
}
