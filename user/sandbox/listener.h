/* Tells whether a server listens, in this network namespace, without sending it anything. */
#pragma once

#include <stdbool.h>

/* TCP or UDP, on any address. */
bool port_has_listener(unsigned port);
/* `path` is that of a Unix socket. */
bool socket_has_listener(const char *path);
