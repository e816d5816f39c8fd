/*
 * Adds one to the number in the file "count". It has several defects, and a test compiles it again
 * with the macros that cure some of them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef LOAD
#define LOAD load /* the function's name */
#endif
#ifndef READS
#define READS 0 /* 1: notices an error; 2: and a short read; 3: does not read */
#endif
#ifndef CHECKS
#define CHECKS 0 /* a bit for each allocation */
#endif
#ifndef SAVES
#define SAVES 0 /* 1: by a temporary file; 2: which it syncs; 3: after removing the old one */
#endif

static void die(const char *what)
{
	perror(what);
	exit(1);
}

static long LOAD(void)
{
	char text[32] = "";
	int fd = open("count", O_RDONLY);
	ssize_t length = 0, got = 0;

	if (fd < 0)
		die("open");
	while (READS != 3 && (got = read(fd, text + length, sizeof(text) - 1 - length)) > 0 &&
	       READS == 2)
		length += got;
	if (READS && got < 0)
		die("read");
	close(fd);
	return strtol(text, NULL, 10);
}

static void use_memory(void)
{
	volatile char *first = malloc(20);

#if CHECKS & 1
	if (!first)
		die("malloc");
#endif
	*first = 1;

	volatile char *second = malloc(30);

#if CHECKS & 2
	if (!second)
		die("malloc");
#endif
	*second = 2;
	free((void *)first);
	free((void *)second);
}

static void save(long count)
{
	char text[32];
	int length = snprintf(text, sizeof(text), "%ld\n", count);
	int fd = open(SAVES ? "count.new" : "count", O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (fd < 0 || write(fd, text, length) != length || (SAVES > 1 && fsync(fd) < 0) ||
	    close(fd) < 0)
		die("write");
	if (SAVES == 3)
		unlink("count");
	if (SAVES && rename("count.new", "count") < 0)
		die("rename");
}

int main(void)
{
	long count = LOAD();

	use_memory();
	save(count + 1);
	return 0;
}
