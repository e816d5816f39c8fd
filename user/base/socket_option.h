#pragma once

#include <sys/socket.h>

/* The value of an integer option of the level SOL_SOCKET; -1 if it cannot be read. */
static inline int socket_option(int fd, int name)
{
	int value = -1;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){ sizeof(value) });
	return value;
}
