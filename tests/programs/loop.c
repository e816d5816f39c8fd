/*
 * Prints the nanoseconds that one write to /dev/null takes.
 * Usage: loop MILLISECONDS [filtered]; the second word installs a seccomp filter that allows all.
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define BATCH 200

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The mean time of a write, over `span` nanoseconds. */
static double measure(int fd, double span)
{
	double start = now_ns(), calls = 0;

	/* Batches grow, since reading the clock is slow in an emulated guest. */
	for (long batch = BATCH; now_ns() - start < span; batch += batch / 8) {
		for (long i = 0; i < batch; i++)
			if (write(fd, "x", 1) != 1)
				exit(1);
		calls += (double)batch;
	}
	return (now_ns() - start) / calls;
}

int main(int argc, char **argv)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	int fd = open("/dev/null", O_WRONLY);
	double span = argc > 1 ? strtod(argv[1], NULL) * 1e6 : 1e9;

	if (argc > 2 &&
	    (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	     prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &allow }) < 0))
		return 1;
	measure(fd, span / 10);
	printf("%.1f\n", measure(fd, span));
	return 0;
}
