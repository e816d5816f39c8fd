/* Bytes as strace writes them: in C's notation, and with nothing but ASCII. */
#pragma once

#include "base/text.h"
#include "strace/style.h"

#include <sys/types.h>

/* A thread that is stopped, and how to show its values. */
struct log_thread {
	const struct log_style *style;
	pid_t pid, tid;
	size_t pointer_size;
};

/* Without quotes. The bytes of `also` are escaped although they are printable. */
void log_escaped(struct text *out, enum hex_style hex, const char *bytes, size_t length,
		 const char *also);
void log_quoted(struct text *out, enum hex_style hex, const char *bytes, size_t length);
/* "NULL", or the number in hex. */
void log_pointer(struct text *out, uint64_t address);

/* These read the thread's memory, and show the address if they cannot. */
void log_buffer(struct text *out, const struct log_thread *thread, uint64_t address,
		uint64_t length);
void log_string(struct text *out, const struct log_thread *thread, uint64_t address,
		uint64_t limit);
/* An array that ends with NULL, such as argv. With `count_only`, its address and length. */
void log_string_array(struct text *out, const struct log_thread *thread, uint64_t address,
		      bool count_only);
/* An array of struct iovec, of which the first `filled` bytes hold data. */
void log_vector(struct text *out, const struct log_thread *thread, uint64_t address, uint64_t count,
		uint64_t filled);
