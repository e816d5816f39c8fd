/* Profiles: ours, strace's table, and its log. */
#include "fuzz.h"
#include "syscallm/counts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FD int fd = -1;
	AUTO_FREE char *path = input_file(data, size, &fd);
	AUTO(counts_free) struct counts counts = { 0 };
	AUTO(strings_free) struct strings warnings = { 0 };
	struct error err;

	counts_read(path, &counts, &warnings, &err);
	return 0;
}
