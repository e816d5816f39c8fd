/* Copies the file "in" to "copy" and prints its size, with the flaw that its argument names. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

struct job {
	const char *flaw;
	char data[4096];
	size_t size;
};

static bool has(const struct job *job, const char *flaw)
{
	return strcmp(job->flaw, flaw) == 0;
}

static _Noreturn void fail(const char *what)
{
	perror(what);
	exit(1);
}

static NOINLINE void crash_here(volatile int *nowhere)
{
	*nowhere = 1; // NOLINT(clang-analyzer-core.NullDereference)
}

static NOINLINE void spin_here(void)
{
	for (volatile unsigned long turns = 0;; turns++)
		;
}

static NOINLINE void block_here(void)
{
	for (;;)
		pause();
}

static void wake_up(int signal)
{
	(void)signal;
}

static void receive_in_vain(void)
{
	struct timeval limit = { .tv_usec = 600000 };
	int pair[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 &&
	    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) == 0)
		recv(pair[0], &byte, 1, 0);
}

static NOINLINE void run_away(const struct job *job)
{
	for (;;) {
		if (has(job, "eat")) {
			char *volatile memory = malloc(1 << 20);

			memset(memory, 1, 1 << 20);
		} else if (has(job, "flood")) {
			puts("and so on, and so on, and so on");
		} else if (fork() <= 0) {
			block_here();
		}
	}
}

static NOINLINE void open_failed(const struct job *job)
{
	if (has(job, "crash") || has(job, "two_crashes") ||
	    (has(job, "child_crash") && fork() == 0))
		crash_here(job->size ? &errno : NULL);
	if (has(job, "spin"))
		spin_here();
	if (has(job, "block"))
		block_here();
	if (has(job, "eat") || has(job, "flood") || has(job, "breed"))
		run_away(job);
	if (has(job, "alarm") && signal(SIGALRM, wake_up) != SIG_ERR && !alarm(1))
		pause();
	if (has(job, "poll"))
		poll(NULL, 0, 600);
	if (has(job, "receive"))
		receive_in_vain();
	if (has(job, "back_off"))
		sleep(2);
	if (has(job, "abort"))
		perror("cannot go on");
	if (has(job, "abort") || has(job, "mute_abort"))
		abort();
	wait(NULL);
	fail("in");
}

static NOINLINE void load(struct job *job)
{
	int fd = open("in", O_RDONLY);

	if (fd < 0)
		open_failed(job);
	for (;;) {
		ssize_t got = read(fd, job->data + job->size, 100);

		if (got < 0 && !has(job, "read"))
			fail("read");
		if (got <= 0)
			return;
		job->size += got;
	}
}

static NOINLINE void store(const struct job *job)
{
	int fd = open("copy", O_WRONLY | O_CREAT | O_TRUNC, 0644);

	if (fd < 0)
		fail("copy");
	for (size_t done = 0; done < job->size;) {
		ssize_t put = write(fd, job->data + done, job->size - done);

		if (put < 0 && !has(job, "key"))
			fail("write");
		done += put < 0 || has(job, "short") ? job->size : (size_t)put;
	}
	if (close(fd) < 0)
		fail("close");
}

/* The array moves the frames above it to another distance from the stack pointer in each run. */
static NOINLINE void load_at_any_depth(struct job *job)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	volatile char padding[16 * (1 + now.tv_nsec % 4093)];

	padding[0] = 0;
	load(job);
	job->size += padding[0];
}

static NOINLINE void open_again(void)
{
	if (open("in", O_RDONLY) < 0)
		raise(SIGBUS);
}

int main(int argc, char **argv)
{
	struct job job = { .flaw = argc > 1 ? argv[1] : "" };

	if (has(&job, "moving"))
		load_at_any_depth(&job);
	else
		load(&job);
	if (has(&job, "two_crashes"))
		open_again();
	if ((has(&job, "key") || has(&job, "noise")) && getrandom(job.data, job.size, 0) < 0)
		fail("getrandom");
	store(&job);
	if (has(&job, "noise"))
		printf("pid %d at %ld, ", getpid(), (long)time(NULL));
	if (printf("%zu bytes\n", job.size) < 0 || fclose(stdout) != 0)
		fail("stdout");
	return 0;
}
