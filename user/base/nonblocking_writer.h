/* Output that never makes its writer wait: a tracer that waits holds up its target. */
#pragma once

#include "base/text.h"

struct nonblocking_writer {
	int fd;
	struct text waiting;
	uint64_t dropped; /* pieces that found the reader too far behind */
	int error;	  /* the first errno of a write */
};

/* Adds all of the text, or none. */
void nonblocking_writer_add(struct nonblocking_writer *writer, const char *text);
/* Writes what the reader has room for; when `patient`, waits until that is all. */
void nonblocking_writer_flush(struct nonblocking_writer *writer, bool wait);
