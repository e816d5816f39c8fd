#include "language/java_memory.h"

#define MAX_READ (256 << 10)
#define LOW_BYTES 192 /* a byte below this one ends a number */
#define BITS_PER_BYTE 6
#define MAX_NUMBER_BYTES 5

uint64_t java_number(const void *bytes, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, bytes, size);
	return number;
}

uint64_t java_peek(pid_t tid, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return memory_read_all(tid, address, &number, size) ? number : 0;
}

unsigned java_stream_byte(struct java_stream *stream)
{
	stream->is_overrun |= stream->next >= stream->end;
	return stream->is_overrun ? 0 : *stream->next++;
}

uint32_t java_stream_unsigned(struct java_stream *stream)
{
	unsigned least = stream->version >= 20; /* later versions keep zero bytes out */
	uint32_t number = 0;

	for (unsigned i = 0, byte = LOW_BYTES; i < MAX_NUMBER_BYTES && byte >= LOW_BYTES; i++) {
		byte = java_stream_byte(stream);
		number += (byte - least) << (BITS_PER_BYTE * i);
	}
	return number;
}

int32_t java_stream_signed(struct java_stream *stream)
{
	uint32_t number = java_stream_unsigned(stream);

	return (int32_t)((number >> 1) ^ -(number & 1));
}

const unsigned char *java_reads_bytes(struct java_reads *reads, pid_t tid, uint64_t address,
				      size_t length)
{
	AUTO_FREE void *bytes = length <= MAX_READ ? xcalloc(length + 1, 1) : NULL;

	if (!bytes || !memory_read_all(tid, address, bytes, length)) {
		reads->has_failed = true;
		return NULL;
	}
	*VEC_ADD(&reads->places) = (struct iovec){ (void *)address, length };
	text_append(&reads->bytes, bytes, length);
	return (const unsigned char *)text_string(&reads->bytes) + reads->bytes.length - length;
}

uint64_t java_reads_number(struct java_reads *reads, pid_t tid, uint64_t address, size_t size)
{
	const unsigned char *bytes = java_reads_bytes(reads, tid, address, size);

	return bytes ? java_number(bytes, size) : 0;
}

bool java_reads_still_hold(const struct java_reads *reads, pid_t tid)
{
	AUTO_FREE void *bytes = xcalloc(reads->bytes.length + 1, 1);
	struct iovec here = { bytes, reads->bytes.length };

	return process_vm_readv(tid, &here, 1, reads->places.items, reads->places.count, 0) ==
		       (ssize_t)here.iov_len &&
	       memcmp(bytes, text_string(&reads->bytes), here.iov_len) == 0;
}

void java_reads_free(struct java_reads *reads)
{
	VEC_FREE(&reads->places);
	text_free(&reads->bytes);
}
