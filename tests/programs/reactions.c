/* Writes to a file, and reacts to a failure in the way that its argument names. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static __attribute__((noinline)) int save(int file)
{
	return write(file, "x", 1) == 1 ? 0 : -1;
}

static void react(const char *way, int file)
{
	if (strcmp(way, "retry") == 0) {
		while (save(file) < 0)
			;
	} else if (strcmp(way, "log") == 0) {
		perror("cannot save");
	} else if (strcmp(way, "close") == 0) {
		close(file);
	} else if (strcmp(way, "exit") == 0) {
		_exit(3);
	} else if (strcmp(way, "crash") == 0) {
		abort();
	} else if (strcmp(way, "compute") == 0) {
		for (;;)
			;
	}
}

int main(int argc, char **argv)
{
	int file = open("saved", O_WRONLY | O_CREAT, 0644);

	if (argc > 1 && save(file) < 0)
		react(argv[1], file);
	return access("missing", F_OK) == 0;
}
