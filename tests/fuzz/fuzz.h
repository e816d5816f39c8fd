/* Each fuzz_NAME.c feeds one parser, starting from the inputs in seeds/NAME. */
#pragma once

#include "base/file.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline char *input_text(const uint8_t *data, size_t size)
{
	return xstrndup((const char *)data, size);
}

/* For parsers that open a file. Returns its name, which holds until `*fd` is closed. */
static inline char *input_file(const uint8_t *data, size_t size, int *fd)
{
	*fd = memfd_create("input", MFD_CLOEXEC);
	if (fd_write_all(*fd, data, size) < 0)
		abort();
	return xformat("/proc/self/fd/%d", *fd);
}
