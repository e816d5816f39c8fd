#include "base/process_sockets.h"

#include "base/file.h"
#include "base/process.h"

#include <fcntl.h>
#include <stdlib.h>

static int compare_descriptors(const void *one, const void *other)
{
	const struct process_socket *a = one, *b = other;

	return a->fd - b->fd;
}

struct process_sockets process_sockets_list(pid_t pid)
{
	AUTO_FREE char *directory = xformat("/proc/%d/fd", pid);
	AUTO(strings_free) struct strings numbers = { 0 };
	struct process_sockets sockets = { 0 };

	dir_list(AT_FDCWD, directory, &numbers);
	VEC_EACH(number, &numbers) {
		AUTO_FREE char *name = xformat("fd/%s", *number);
		AUTO_FREE char *link = process_link(pid, name);
		const char *inode = link ? after_prefix(link, "socket:[") : NULL;

		if (inode)
			*VEC_ADD(&sockets.list) =
				(struct process_socket){ .fd = (int)strtol(*number, NULL, 10),
							 .inode = strtoull(inode, NULL, 10) };
	}
	VEC_SORT(&sockets.list, compare_descriptors);
	return sockets;
}

void process_sockets_free(struct process_sockets *sockets)
{
	free(sockets->list.items);
}
