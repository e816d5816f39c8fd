#include "faults/lies.h"

#include "faults/realism.h"
#include "syscall/names.h"

#define RECEIVES "read pread64 readv preadv preadv2 recvfrom recvmsg"
#define SENDS "write pwrite64 writev pwritev pwritev2 sendto sendmsg sendfile copy_file_range"

static bool is_stream(enum sf_fd_kind fd_kind)
{
	return fd_kind == SF_FD_SOCKET || fd_kind == SF_FD_PIPE;
}

static bool is_endless(const struct rule *rule)
{
	return rule->last == UINT64_MAX && rule->step == 1 && !rule->max_faults &&
	       rule->probability == 1;
}

static const char *why_value_is_a_lie(const struct rule *rule, const struct syscall *call,
				      enum sf_fd_kind fd_kind)
{
	if (rule->after)
		return "the call did something else than its result says";
	/* The end of a stream, and a break that has not moved. */
	if ((!rule->result && is_stream(fd_kind) && syscall_is_among(call, RECEIVES)) ||
	    syscall_is_among(call, "brk"))
		return NULL;
	return "the call reports success without having run";
}

static const char *why_a_lie(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind)
{
	int error = errno_of_result(rule->result);

	if (rule->pokes.count)
		return "it changes the program's memory";
	if (rule->result_kind == RESULT_VALUE && !error)
		return why_value_is_a_lie(rule, call, fd_kind);
	if (error && syscall_is_among(call, "brk"))
		return "brk refuses by returning the old break, and has no errno";
	if (error == EINTR && fd_kind == SF_FD_FILE && !syscall_is_among(call, "flock fcntl"))
		return "calls on a regular file are not interrupted";
	if (error == EINTR && is_endless(rule))
		return "no signal interrupts every call for ever";
	/* A stream's buffer can be full at any time, but it is not writable while it is. */
	if (error == EAGAIN &&
	    (syscall_is_among(call, RECEIVES " accept accept4") ||
	     (syscall_is_among(call, SENDS) && (!is_stream(fd_kind) || is_endless(rule)))))
		return "the descriptor was ready, or blocking";
	if (error && !rule->after && syscall_is_among(call, "close"))
		return "Linux frees the descriptor even when close fails";
	return NULL;
}

enum realism realism_of_rule(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind, const char **why)
{
	int error = errno_of_result(rule->result);

	*why = rule->condition ? NULL : why_a_lie(rule, call, fd_kind);
	if (*why)
		return REALISM_LIE;
	if (rule->condition || (rule->reset && !error))
		return REALISM_COMMON;
	return error || rule->short_length ? realism_of_error(call, error) : REALISM_RARE;
}
