/* Calls chdir every millisecond. As soon as that fails, it says how long it has run, and exits. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(void)
{
	double start = milliseconds();

	while (chdir(".") == 0)
		usleep(1000);
	fprintf(stderr, "%.1f ms\n", milliseconds() - start);
	return 1;
}
