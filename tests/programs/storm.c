/*
 * Forks, starts threads, waits and writes without pause, and checks every result. A pwrite may fail
 * with EINTR, which is what tests inject; anything else out of the ordinary is wrong.
 *
 * For each byte on standard input it prints: rounds, failed pwrites, wrong results.
 * Usage: storm [filtered|flood]. With `filtered`, a seccomp filter kills it for a call with no
 * number, as systemd's do. With `flood`, one more thread does nothing but write.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct score {
	_Atomic long rounds, failed, wrong;
};

static void *write_and_check(void *context)
{
	struct score *score = context;
	int file = memfd_create("storm", 0);

	for (long value = 1, stored = 0; value <= 5; value++) {
		ssize_t written = pwrite(file, &value, sizeof(value), 0);
		long found = 0;

		if (written == sizeof(value))
			stored = value;
		else if (written == -1 && errno == EINTR)
			score->failed++;
		else
			score->wrong++;
		score->wrong += pread(file, &found, sizeof(found), 0) < 0 || found != stored;
	}
	close(file);
	return NULL;
}

static void *start_threads(void *context)
{
	struct score *score = context;

	for (pthread_t thread;; usleep(1000))
		score->wrong += pthread_create(&thread, NULL, write_and_check, score) != 0 ||
				pthread_join(thread, NULL) != 0;
	return NULL;
}

static void *start_processes(void *context)
{
	struct score *score = context;

	for (int status = 0;; usleep(1000)) {
		pid_t child = fork();

		if (child == 0)
			_exit(write_and_check(score) != NULL);
		score->wrong += waitpid(child, &status, 0) != child || status != 0;
		score->rounds++;
	}
	return NULL;
}

static void *flood(void *context)
{
	struct score *score = context;

	for (int file = memfd_create("flood", 0);;)
		score->failed += pwrite(file, "", 1, 0) < 0;
	return NULL;
}

/* The kernel fails this wait whenever a tracer comes or goes, unless the tracer sees to it. */
static void *wait_for_nothing(void *context)
{
	struct score *score = context;
	struct epoll_event event;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int set = epoll_create1(0);;)
		score->wrong += epoll_wait(set, &event, 1, 5) != 0;
	return NULL;
}

static void install_filter(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 1000, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }) < 0)
		abort();
}

int main(int argc, char **argv)
{
	void *(*const jobs[])(void *) = { start_threads, start_processes, wait_for_nothing };
	struct score *score = mmap(NULL, sizeof(*score), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	if (argc > 1 && strcmp(argv[1], "filtered") == 0)
		install_filter();
	if (argc > 1 && strcmp(argv[1], "flood") == 0)
		pthread_create(&thread, NULL, flood, score);
	for (size_t i = 0; i < sizeof(jobs) / sizeof(jobs[0]); i++)
		pthread_create(&thread, NULL, jobs[i], score);
	while (getchar() != EOF) {
		printf("%ld %ld %ld\n", score->rounds, score->failed, score->wrong);
		fflush(stdout);
	}
	return 0;
}
