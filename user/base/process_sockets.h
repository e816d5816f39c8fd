/* The sockets that a process has open. */
#pragma once

#include "base/vec.h"

#include <stdint.h>
#include <sys/types.h>

struct process_socket {
	int fd;
	uint64_t inode;
};

struct process_sockets {
	VEC(struct process_socket) list; /* ordered by descriptor */
};

/* Empty if the process is gone. */
struct process_sockets process_sockets_list(pid_t pid);
void process_sockets_free(struct process_sockets *sockets);
