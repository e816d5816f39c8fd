/*
 * Adds up the bytes of "in", and prints the sum with something that differs from run to run. Its
 * first argument chooses what. It is sound, unless the second is "flawed": then it takes a read
 * error for the end of the file.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORKERS 3

static void fail(const char *what)
{
	perror(what);
	exit(1);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static unsigned long add_up(bool retries, bool flawed)
{
	int fd = open("in", O_RDONLY), attempts = 0;
	unsigned char bytes[4096];
	unsigned long sum = 0;
	ssize_t got;

	if (fd < 0)
		fail("in");
	while ((got = read(fd, bytes, sizeof(bytes))) > 0 || (got < 0 && retries && !attempts++)) {
		if (got < 0)
			usleep(300000);
		for (ssize_t i = 0; i < got; i++)
			sum += bytes[i];
	}
	if (got < 0 && !flawed)
		fail("in");
	return sum;
}

static void *work(void *name)
{
	printf("%s is done\n", (const char *)name);
	return NULL;
}

/* Their usual order is that of their start, which is chosen by whether a read was retried. */
static void run_workers(int first)
{
	static char names[WORKERS][8] = { "red", "green", "blue" };
	pthread_t threads[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		if ((errno = pthread_create(&threads[i], NULL, work, names[(first + i) % WORKERS])))
			fail("thread");
	for (int i = 0; i < WORKERS; i++)
		pthread_join(threads[i], NULL);
}

static void write_report(unsigned long sum, double took)
{
	const time_t second = time(NULL);
	struct tm parts;
	char name[64];

	strftime(name, sizeof(name), "report-%F-%T.txt", gmtime_r(&second, &parts));
	FILE *file = fopen(name, "w");

	if (!file || fprintf(file, "%s\nsum %lu\nelapsed_ms: %.0f\n", name, sum, took * 1e3) < 0 ||
	    fclose(file) != 0)
		fail(name);
}

int main(int count, char **args)
{
	const char *noise = args[1];
	double start = now();
	unsigned long sum = add_up(strstr(noise, "retry"), count > 2);
	bool has_retried = errno == EIO;
	double took = now() - start;

	printf("sum %lu\n", sum);
	if (strstr(noise, "elapsed"))
		printf("took %.2fs\n", took);
	if (strstr(noise, "ticks"))
		printf("ticks %.0f\n", took * 100);
	if (strstr(noise, "rate"))
		printf(took < 1e-3 ? "%.0f files/ms\n" : "%.0f files/s\n",
		       took < 1e-3 ? 1e-3 / took : 1 / took);
	if (strstr(noise, "warning") && took > 0.2)
		puts("that was slow");
	if (strstr(noise, "threads"))
		run_workers(has_retried);
	if (strstr(noise, "report"))
		write_report(sum, took);
	return ferror(stdout) || fclose(stdout) != 0;
}
