#include "syscall/structs.h"

#include "base/process_memory.h"

#include <sys/vfs.h>

bool read_abi_word(pid_t tid, enum abi abi, uint64_t base, size_t index, uint64_t *out)
{
	*out = 0;
	return memory_read_all(tid, base + index * abi_word_size(abi), out, abi_word_size(abi));
}

static bool read_words(pid_t tid, enum abi abi, uint64_t address, uint64_t *out, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!read_abi_word(tid, abi, address, i, &out[i]))
			return false;
	return true;
}

bool read_abi_iovec(pid_t tid, enum abi abi, uint64_t array, size_t index, struct iovec *out)
{
	uint64_t words[2];

	if (!read_words(tid, abi, array + 2 * index * abi_word_size(abi), words, COUNT_OF(words)))
		return false;
	*out = (struct iovec){ (void *)words[0], words[1] };
	return true;
}

bool read_abi_msghdr(pid_t tid, enum abi abi, uint64_t address, struct msghdr *out)
{
	uint64_t words[6];

	if (!read_words(tid, abi, address, words, COUNT_OF(words)))
		return false;
	*out = (struct msghdr){ .msg_name = (void *)words[0],
				.msg_namelen = (socklen_t)words[1],
				.msg_iov = (void *)words[2],
				.msg_iovlen = words[3],
				.msg_control = (void *)words[4],
				.msg_controllen = words[5] };
	return true;
}

/* The kernel's compat_statfs64 and compat_statfs. x32 has the 64-bit struct. */
struct statfs_layout statfs_layout_of(const struct syscall *call, enum abi abi)
{
	if (call->variant_of)
		return (struct statfs_layout){ 2, 16, sizeof(uint64_t), 64 };
	if (abi == ABI_32)
		return (struct statfs_layout){ 1, 12, sizeof(uint32_t), 44 };
	return (struct statfs_layout){ 1, offsetof(struct statfs, f_bfree), sizeof(uint64_t),
				       offsetof(struct statfs, f_flags) };
}
