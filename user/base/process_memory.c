#include "base/process_memory.h"

#include "base/file.h"

#include <sys/uio.h>
#include <unistd.h>

size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t length)
{
	struct iovec here = { buffer, length }, there = { (void *)address, length };
	ssize_t got = process_vm_readv(tid, &here, 1, &there, 1, 0);

	return got < 0 ? 0 : got;
}

bool memory_write(pid_t tid, uint64_t address, const void *bytes, size_t length)
{
	AUTO_FREE char *path = xformat("/proc/%d/mem", tid);
	AUTO_FD int memory = open(path, O_WRONLY | O_CLOEXEC);

	return memory >= 0 && pwrite(memory, bytes, length, (off_t)address) == (ssize_t)length;
}
