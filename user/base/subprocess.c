#include "base/subprocess.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE (30 * SECOND)
#define MAX_ANSWER (64 << 20)

void subprocess_start(struct subprocess *inquiry, const char *const *argv)
{
	posix_spawn_file_actions_t streams;

	*inquiry = (struct subprocess){ .output = memfd_create("answer", MFD_CLOEXEC),
					.errors = memfd_create("complaint", MFD_CLOEXEC),
					.deadline = clock_now() + PATIENCE };
	posix_spawn_file_actions_init(&streams);
	posix_spawn_file_actions_adddup2(&streams, inquiry->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&streams, inquiry->errors, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (posix_spawnp(&inquiry->pid, argv[0], &streams, NULL, (char *const *)argv, environ) != 0)
		inquiry->pid = 0;
	posix_spawn_file_actions_destroy(&streams);
}

static void read_back(int fd, struct text *out)
{
	if (lseek(fd, 0, SEEK_SET) == 0)
		fd_read_all(fd, MAX_ANSWER, out);
}

static char *last_line(int fd)
{
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO(text_free) struct text text = { 0 };

	read_back(fd, &text);
	strings_split(&lines, text_string(&text), "\n");
	return xstrdup(lines.count ? lines.items[lines.count - 1] : "it failed");
}

void subprocess_finish(struct subprocess *inquiry)
{
	if (!inquiry->pid)
		return;
	AUTO_FD int end = (int)syscall(SYS_pidfd_open, inquiry->pid, 0);
	uint64_t now = clock_now();
	struct timespec patience =
		clock_timespec(inquiry->deadline > now ? inquiry->deadline - now : 0);
	bool late = end >= 0 &&
		    ppoll(&(struct pollfd){ .fd = end, .events = POLLIN }, 1, &patience, NULL) == 0;

	if (late)
		kill(inquiry->pid, SIGKILL);
	/* Where SIGCHLD is ignored there is no status, and the answer is taken as it is. */
	if (process_reap(inquiry->pid) <= 0)
		read_back(inquiry->output, &inquiry->answer);
	else
		inquiry->complaint =
			late ? xstrdup("it did not answer") : last_line(inquiry->errors);
}

void subprocess_free(struct subprocess *inquiry)
{
	if (inquiry->deadline) {
		fd_close(&inquiry->output);
		fd_close(&inquiry->errors);
	}
	text_free(&inquiry->answer);
	free(inquiry->complaint);
}
