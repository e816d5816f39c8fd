/* Waits for a descriptor, up to a deadline, and no longer than sysfault lives. */
#pragma once

#include "base/error.h"

#include <poll.h>

#define WAIT_MAX_FDS 3

/* Fills in `revents`. Fails with ETIMEDOUT, or with ECANCELED once sysfault has gone. */
int wait_for_any(struct pollfd *fds, size_t count, uint64_t deadline, struct error *err);
