/* Buffered output that never blocks, because a blocked tracer also blocks its target. */
#pragma once

#include "base/text.h"

struct nonblocking_writer {
	int fd;
	struct text waiting;
	uint64_t dropped; /* texts that were dropped because the buffer was full */
	int error;	  /* the first errno of a write */
};

/* Adds all of the text, or none. */
void nonblocking_writer_add(struct nonblocking_writer *writer, const char *text);
/* Writes as much as the reader accepts; with `wait`, blocks until everything is written. */
void nonblocking_writer_flush(struct nonblocking_writer *writer, bool wait);
