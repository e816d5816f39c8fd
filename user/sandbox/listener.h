/*
 * Tells whether one of a sandbox's processes listens, without sending it anything. It looks at
 * their descriptors, because reading /proc/net/tcp walks the table of the whole machine.
 */
#pragma once

#include "sandbox/proc_scan.h"

/* TCP or UDP, on any address. */
bool listens_on_port(const struct proc_scan *scan, unsigned port);
/* `path` is that of a Unix socket. */
bool listens_on_path(const struct proc_scan *scan, const char *path);
