/* The tests of conditions that need the kernel's view of the call. */
#pragma once

#include "host.h"

#define W_OK 2
#define O_ACCMODE 03
#define O_CREAT 0100
#define O_TRUNC 01000
#define O_APPEND 02000
#define FALLOC_FL_FREES 0x0a /* punching a hole, or collapsing a range */

static __always_inline __u64 sf_host_now(void)
{
	return bpf_ktime_get_ns();
}

SF_INLINE int written_fd(const struct sf_call_info *info, const struct sf_call *call)
{
	return (int)(info->args[2] == 'f' ? call->args[2] : call->args[0]);
}

SF_INLINE bool is_regular(struct sf_call *call, int fd)
{
	return sf_host_fd_kind(call, fd) == SF_FD_FILE;
}

SF_INLINE int source_fd(const struct sf_call_info *info, const struct sf_call *call)
{
	return (int)(sf_source_arg(info) ? call->args[1] : call->args[0]);
}

/* A copy may ask for far more than its source has. */
SF_INLINE __u64 bytes_to_copy(const struct sf_call_info *info, struct sf_call *call)
{
	bool is_sendfile = sf_source_arg(info);
	__u64 asked = is_sendfile ? call->args[3] : call->args[4];
	__u64 offset_address = is_sendfile ? call->args[2] : call->args[1];

	if (!is_regular(call, source_fd(info, call)))
		return 1;
	struct file *file = file_of(source_fd(info, call));
	__u64 size = BPF_CORE_READ(file, f_inode, i_size), offset = BPF_CORE_READ(file, f_pos);

	if (offset_address) {
		offset = 0;
		sf_host_read(call, offset_address, &offset,
			     info->traits & SF_TRAIT_SHORT_OFFSET ? 4 : 8);
	}
	__u64 left = size > offset ? size - offset : 0;

	return asked < left ? asked : left;
}

/* An i386 program passes a 64-bit value in two arguments. */
SF_INLINE __u64 wide_arg(const struct sf_call *call, int index)
{
	return call->args[index] | (is_i386(call) ? call->args[index + 1] << 32 : 0);
}

/* The length of iovecs, or of what a pipe holds, is taken for one byte. */
SF_INLINE bool grows_file(const struct sf_call_info *info, struct sf_call *call)
{
	__u64 length = sf_source_arg(info) < SF_ARGS ? bytes_to_copy(info, call)
		       : info->args[1] == 'b'	     ? call->args[2]
						     : 1;
	struct file *file = file_of(written_fd(info, call));
	__u64 size = BPF_CORE_READ(file, f_inode, i_size), offset = BPF_CORE_READ(file, f_pos);

	if (info->args[1] == 'i')
		return !(call->args[1] & FALLOC_FL_FREES) &&
		       wide_arg(call, 2) + (is_i386(call) ? wide_arg(call, 4) : call->args[3]) >
			       size;
	if (info->args[2] == 'f' && call->args[3])
		sf_host_read(call, call->args[3], &offset, sizeof(offset));
	else if (info->args[2] != 'f' && info->args[3] == 'x' && wide_arg(call, 3) != ~0ULL)
		offset = wide_arg(call, 3);
	return length && (BPF_CORE_READ(file, f_flags) & O_APPEND || offset + length > size);
}

/* The flags of an open, or the mode of an access. openat2 has them in a struct. */
SF_INLINE __u64 flags_after_name(const struct sf_call_info *info, struct sf_call *call)
{
	__u64 flags = info->args[0] == 'd' ? call->args[2] : call->args[1];

	if (info->args[0] == 'd' && info->args[2] == 'x')
		sf_host_read(call, flags, &flags, sizeof(flags));
	return flags;
}

SF_INLINE bool refuse_break(struct sf_call *call)
{
	__u64 old = BPF_CORE_READ(bpf_get_current_task_btf(), mm, brk);

	if (call->args[0] <= ((old + PAGE_SIZE - 1) & -(__u64)PAGE_SIZE))
		return false;
	call->result = (__s64)old;
	return true;
}

/* A function of its own, so that its stack does not add to that of the filters. */
SF_GLOBAL int meets_test(struct sf_call_info *info, struct sf_call *call, __u32 test)
{
	if (!SF_USES(SF_FEATURE_CONDITIONS) || !info || !call)
		return false;
	if (test == SF_TEST_GROWS_HEAP)
		return refuse_break(call);
	if (test == SF_TEST_OPENS_TO_WRITE)
		return (flags_after_name(info, call) & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0;
	if (test == SF_TEST_ASKS_TO_WRITE)
		return (flags_after_name(info, call) & W_OK) != 0;
	if (test < SF_TEST_ON_FILE)
		return test != SF_TEST_TRACER_ONLY;
	if (!is_regular(call, written_fd(info, call)))
		return test == SF_TEST_ON_FILE && sf_source_arg(info) < SF_ARGS &&
		       is_regular(call, source_fd(info, call));
	if (test == SF_TEST_ON_FILE)
		return true;
	struct file *file = file_of(written_fd(info, call));

	return BPF_CORE_READ(file, f_flags) & O_ACCMODE &&
	       (test == SF_TEST_WRITES_FILE || grows_file(info, call));
}

static __always_inline bool sf_host_meets(struct sf_program *program, struct sf_call *call,
					  __u32 rule, enum sf_test test)
{
	(void)rule;
	return meets_test(sf_info(program, call), call, test);
}
