/* Appends to a file again and again. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void save(int fd)
{
	if (write(fd, "entry\n", 6) < 0) /* SAVES */
		perror("cannot save");
}

int main(int argc, char **argv)
{
	int fd = open(argv[argc - 1], O_WRONLY | O_CREAT | O_APPEND, 0644);

	puts("ready");
	fflush(stdout);
	for (;; usleep(50000))
		save(fd);
}
