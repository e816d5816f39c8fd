/* Descriptors and socket addresses in a call log. */
#pragma once

#include "strace/strings.h"

/* The number, or AT_FDCWD, and what -y and -yy add to it. */
void log_descriptor(struct text *out, const struct log_thread *thread, int fd);
void log_socket_address(struct text *out, const struct log_thread *thread, uint64_t address,
			uint32_t length);
