/* Numbers in a Java VM's memory, and a way to notice that what was read has changed. */
#pragma once

#include "base/process_memory.h"
#include "base/text.h"
#include "base/vec.h"

#include <sys/uio.h>

/* An unsigned number of `size` bytes. */
uint64_t java_number(const void *bytes, size_t size);
/* The same in the process; 0 if it cannot be read. */
uint64_t java_peek(pid_t tid, uint64_t address, size_t size);

/* Bytes that hold HotSpot's numbers of variable length. */
struct java_stream {
	const unsigned char *next, *end;
	unsigned version; /* of Java */
	bool is_overrun;
};

unsigned java_stream_byte(struct java_stream *stream);
uint32_t java_stream_unsigned(struct java_stream *stream);
int32_t java_stream_signed(struct java_stream *stream);

/*
 * The reads that a cached result came from. The VM frees methods and compiled code and uses their
 * addresses again, so a result is good only while these still give the same bytes.
 */
struct java_reads {
	VEC(struct iovec) places;
	struct text bytes;
	bool has_failed;
};

/* These read, and remember that they did. The bytes last until the next read; NULL on failure. */
const unsigned char *java_reads_bytes(struct java_reads *reads, pid_t tid, uint64_t address,
				      size_t length);
uint64_t java_reads_number(struct java_reads *reads, pid_t tid, uint64_t address, size_t size);
/* Repeats all the reads, in one system call. */
bool java_reads_still_hold(const struct java_reads *reads, pid_t tid);
void java_reads_free(struct java_reads *reads);
