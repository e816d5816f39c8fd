#include "disk/checksum.h"

#include "abi.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define WORD sizeof(uint32_t)
#define CHUNK_WORDS 16384

uint64_t checksum_range(int fd, uint64_t offset, uint64_t length, uint64_t position)
{
	uint32_t words[CHUNK_WORDS + 1];
	uint64_t sum = 0;

	for (uint64_t done = 0; done < length;) {
		/* A sparse file may claim any size. */
		off_t data = done ? lseek(fd, (off_t)(offset + done), SEEK_DATA) : (off_t)offset;

		if (data < 0 || (done = data - offset) >= length)
			break;
		size_t skip = (position + done) % WORD;

		words[0] = 0;
		ssize_t got = pread(fd, (char *)words + skip,
				    MIN(length - done, CHUNK_WORDS * WORD - skip), data);

		if (got <= 0)
			break;
		memset((char *)words + skip + got, 0, WORD);
		for (size_t i = 0; i * WORD < skip + got; i++)
			sum += words[i] * (sf_mix((position + done) / WORD + i, 0) | 1);
		done += got;
	}
	return sum;
}
