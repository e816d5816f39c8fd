/* The ends of another process's socket, read from a copy that process_copy_fd made. */
#pragma once

#include <stdbool.h>

#include "sockets.h"

/*
 * Returns false if it is no IPv4 or IPv6 socket. The peer is known from the start of a connect, and
 * still after a reset.
 */
bool socket_read_ends(int own_copy_of_socket, struct sf_socket *out);
