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

#define TIMEOUT (30 * SECOND)
#define MAX_REPLY (64 << 20)

void subprocess_start(struct subprocess *child, const char *const *argv)
{
	posix_spawn_file_actions_t streams;

	*child = (struct subprocess){ .output = memfd_create("answer", MFD_CLOEXEC),
				      .errors = memfd_create("complaint", MFD_CLOEXEC),
				      .deadline = clock_now() + TIMEOUT };
	posix_spawn_file_actions_init(&streams);
	posix_spawn_file_actions_adddup2(&streams, child->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&streams, child->errors, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (posix_spawnp(&child->pid, argv[0], &streams, NULL, (char *const *)argv, environ) != 0)
		child->pid = 0;
	posix_spawn_file_actions_destroy(&streams);
}

static void read_back(int fd, struct text *out)
{
	if (lseek(fd, 0, SEEK_SET) == 0)
		fd_read_all(fd, MAX_REPLY, out);
}

static char *last_line(int fd)
{
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO(text_free) struct text text = { 0 };

	read_back(fd, &text);
	strings_split(&lines, text_string(&text), "\n");
	return xstrdup(lines.count ? lines.items[lines.count - 1] : "it failed");
}

void subprocess_finish(struct subprocess *child)
{
	if (!child->pid)
		return;
	AUTO_FD int end = (int)syscall(SYS_pidfd_open, child->pid, 0);
	uint64_t now = clock_now();
	struct timespec timeout = clock_timespec(child->deadline > now ? child->deadline - now : 0);
	bool late = end >= 0 &&
		    ppoll(&(struct pollfd){ .fd = end, .events = POLLIN }, 1, &timeout, NULL) == 0;

	if (late)
		kill(child->pid, SIGKILL);
	/* Where SIGCHLD is ignored there is no status, and the output is accepted as it is. */
	if (process_reap(child->pid) <= 0)
		read_back(child->output, &child->reply);
	else
		child->error_line = late ? xstrdup("it did not answer") : last_line(child->errors);
}

void subprocess_free(struct subprocess *child)
{
	if (child->deadline) {
		fd_close(&child->output);
		fd_close(&child->errors);
	}
	text_free(&child->reply);
	free(child->error_line);
}
