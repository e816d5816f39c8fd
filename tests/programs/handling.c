/* Saves a file. Its argument names how it handles an error, rightly or not. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define SIZE 6000

static NOINLINE _Noreturn void crash(void)
{
	raise(SIGSEGV);
	abort();
}

static NOINLINE bool write_all(int fd, const char *data, size_t size)
{
	for (ssize_t done = 0; size; data += done, size -= done)
		if ((done = write(fd, data, size)) < 0)
			return false;
	return true;
}

static NOINLINE bool save(const char *name, const char *data)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	return fd >= 0 && write_all(fd, data, SIZE) && fsync(fd) == 0 && close(fd) == 0;
}

static NOINLINE void note_in_last_log(void)
{
	if (mkdir("logs", 0755) < 0)
		crash();
}

static NOINLINE int log_failure(const char *how)
{
	int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0644);

	if (log < 0 && strcmp(how, "unchecked_log") == 0)
		crash();
	if (log < 0 && strcmp(how, "unchecked_last_log") == 0)
		note_in_last_log();
	return 1;
}

/* One failure is retried from another place, and the retry's is ignored. */
static NOINLINE int retry_blindly(const char *data)
{
	int fd = open("saved", O_WRONLY | O_CREAT | O_TRUNC, 0644);
	ssize_t done = fd < 0 ? 0 : write(fd, data, SIZE);

	if (done < 0)
		write_all(fd, data, SIZE);
	else if (fd < 0 || !write_all(fd, data + done, SIZE - done))
		return 1;
	return close(fd) < 0;
}

static NOINLINE int replace_after_one_write(const char *data)
{
	int fd = open("new", O_WRONLY | O_CREAT | O_TRUNC, 0644);

	return fd < 0 || write(fd, data, SIZE) < 0 || fsync(fd) < 0 || close(fd) < 0 ||
	       rename("new", "saved") < 0;
}

/* A cache that it can do without comes before the result, whose error it ignores. */
static NOINLINE int ignore_after_cache(const char *data)
{
	save("/tmp/handling.cache", data);
	if (unlink("/tmp/handling.cache") < 0 && errno != ENOENT)
		return 1;

	int fd = open("saved", O_WRONLY | O_CREAT | O_TRUNC, 0644);

	if (fd < 0)
		return 1;
	write_all(fd, data, SIZE);
	return close(fd) < 0;
}

/* Across file systems it copies, and forgets to check the copy. */
static NOINLINE int move(const char *data, bool by_link)
{
	if (!save("new", data) || mkdir("folder", 0755) < 0)
		return 1;
	if ((by_link ? link : rename)("new", "folder/saved") == 0)
		return by_link && unlink("new") < 0;
	if (errno != (by_link ? EPERM : EXDEV))
		return 1;
	save("folder/saved", data);
	return unlink("new") < 0;
}

static NOINLINE int save_patiently(const char *data)
{
	while (!save("saved", data))
		usleep(200000);
	return 0;
}

static void do_nothing(int signal)
{
	(void)signal;
}

static NOINLINE int wait_with_restarting_handler(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing, .sa_flags = SA_RESTART },
		  NULL);
	if (poll(NULL, 0, 1) < 0)
		crash();
	return 0;
}

/* The handler is gone after the exec, or its signal is blocked, so nothing interrupts the poll. */
static NOINLINE int wait_without_handler(const char *how, const char *self)
{
	sigset_t all;

	sigfillset(&all);
	if (strcmp(how, "wait") != 0)
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	if (strcmp(how, "wait_after_exec") == 0)
		return execl(self, self, "wait", NULL) < 0;
	if (strcmp(how, "wait_blocked") == 0)
		sigprocmask(SIG_BLOCK, &all, NULL);
	if (poll(NULL, 0, 1) < 0)
		crash();
	return 0;
}

static NOINLINE int fill_heap(bool checks)
{
	for (int i = 0; i < 50; i++) {
		char *volatile block = malloc(20000); // NOLINT(clang-analyzer-unix.Malloc)

		if (!block && checks)
			return 1;
		if (!block)
			crash();
	}
	return 0;
}

/* The time is too coarse to differ between golden runs. */
static NOINLINE int report_time(const char *data)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (!save("saved", data))
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &end);

	long ms = (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;

	return printf("took %d\n", ms >= 15) < 0 || fflush(stdout) < 0;
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	char data[SIZE];

	memset(data, 'x', sizeof(data));
	if (strcmp(how, "blind_retry") == 0)
		return retry_blindly(data);
	if (strcmp(how, "one_write") == 0)
		return replace_after_one_write(data);
	if (strcmp(how, "cache_first") == 0)
		return ignore_after_cache(data);
	if (strcmp(how, "rename") == 0 || strcmp(how, "link") == 0)
		return move(data, how[0] == 'l');
	if (strcmp(how, "restarting_handler") == 0)
		return wait_with_restarting_handler();
	if (strncmp(how, "wait", strlen("wait")) == 0)
		return wait_without_handler(how, argv[0]);
	if (strstr(how, "checked_heap"))
		return fill_heap(how[0] == 'c');
	if (strcmp(how, "patient") == 0)
		return save_patiently(data);
	if (strcmp(how, "timed") == 0)
		return report_time(data);
	return save("saved", data) ? 0 : log_failure(how);
}
