/* Prints results, and waits for the test. */
#include "probe.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* It allocates nothing, so it works without memory. */
void say(const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	int length = vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (write(STDOUT_FILENO, line, length) < 0)
		abort();
}

long show(const char *label, long result)
{
	if (result == -1)
		say("%s: %s\n", label, strerrorname_np(errno));
	else
		say("%s: %ld\n", label, result);
	return result;
}

/* For a result that differs from run to run, such as an address. */
long show_success(const char *label, long result)
{
	show(label, result == -1 ? -1 : 0);
	return result;
}

int must(long result)
{
	if (result < 0) {
		perror("probe");
		exit(2);
	}
	return (int)result;
}

void pause_at(const char *word)
{
	char byte = 0;

	say("%s\n", word);
	must(read(STDIN_FILENO, &byte, 1));
}

void begin(const struct probe *probe)
{
	/* eBPF cannot read a name in a page that was never touched. */
	mlockall(MCL_CURRENT);
	munlockall();
	pause_at("ready");
	prctl(PR_SET_NAME, probe->scenario);
}

long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void show_wait(const struct probe *probe, const char *label, long *since)
{
	long now = milliseconds();

	say("%s waited: %d\n", label, now - *since >= strtol(probe->args[0], NULL, 10));
	*since = now;
}

void show_error(const char *label, int error)
{
	errno = error;
	show(label, error ? -1 : 0);
}
