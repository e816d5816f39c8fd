/*
 * From the ERRORS sections of the manual pages, less what only a wrong argument causes (EBADF,
 * EFAULT, EINVAL) and what describes a different but healthy world (ENOENT, EEXIST): a program is
 * right to behave differently there.
 */
#include "faults/realism.h"

#include "syscall/names.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define READS "read pread64 readv preadv preadv2 recvfrom recvmsg"
#define WRITES "write pwrite64 writev pwritev pwritev2 sendto sendmsg"
#define COPIES "sendfile copy_file_range"
#define OPENS "open openat openat2 creat"
#define STATS "stat lstat fstat newfstatat statx"
#define RENAMES "rename renameat renameat2"
#define MAKES_NAME "mkdir mkdirat link linkat symlink symlinkat mknod mknodat"
#define MAKES_DESCRIPTOR                                                                           \
	"dup pipe pipe2 socket socketpair accept accept4 epoll_create epoll_create1 eventfd "      \
	"eventfd2 signalfd signalfd4 timerfd_create inotify_init inotify_init1 memfd_create"
#define FORKS "clone clone3 fork vfork"
#define SHORT 0

/* The call at hand. */
struct use {
	const struct site *site;
	const struct site_call *sample;
};

static bool has(struct use use, unsigned traits)
{
	return (use.sample->traits & traits) == traits;
}

static bool always(UNUSED struct use use)
{
	return true;
}

static bool on_disk(struct use use)
{
	return use.sample->path && !has(use, TRAIT_KERNEL_FILE);
}

static bool on_file(struct use use)
{
	return use.site->fd_kind == SF_FD_FILE && !has(use, TRAIT_KERNEL_FILE);
}

static bool on_written_file(struct use use)
{
	return on_file(use) && has(use, TRAIT_WRITTEN);
}

static bool creating(struct use use)
{
	return on_disk(use) && has(use, TRAIT_CREATES);
}

static bool on_tcp(struct use use)
{
	return has(use, TRAIT_TCP);
}

/* After a short transfer, an edge-triggered program waits for an edge that would really come. */
static bool stream_may_be_short(struct use use)
{
	return has(use, TRAIT_BLOCKING) || !has(use, TRAIT_EDGE_TRIGGERED);
}

static bool tcp_may_be_short(struct use use)
{
	return on_tcp(use) && stream_may_be_short(use);
}

/* What fits in a pipe's buffer arrives whole, unless the writer is some other program. */
static bool pipe_may_be_short(struct use use)
{
	return use.site->fd_kind == SF_FD_PIPE && stream_may_be_short(use) &&
	       (use.sample->result > PIPE_BUF || (int)use.sample->args[0] == 0);
}

static bool interruptible(struct use use)
{
	return has(use, TRAIT_INTERRUPTIBLE);
}

static bool interruptible_stream(struct use use)
{
	return has(use, TRAIT_INTERRUPTIBLE | TRAIT_BLOCKING);
}

static bool interruptible_wait(struct use use)
{
	return interruptible(use) && !(use.sample->args[2] & WNOHANG);
}

static bool new_mapping(struct use use)
{
	return !(use.sample->args[3] & MAP_FIXED);
}

static bool adds_watch(struct use use)
{
	return (int)use.sample->args[1] == EPOLL_CTL_ADD;
}

static bool duplicates(struct use use)
{
	return (int)use.sample->args[1] == F_DUPFD || (int)use.sample->args[1] == F_DUPFD_CLOEXEC;
}

static bool locks(struct use use)
{
	return (int)use.sample->args[1] == F_SETLK || (int)use.sample->args[1] == F_SETLKW;
}

static const struct row {
	const char *calls;
	int error;
	enum realism realism;
	bool (*applies)(struct use use);
} table[] = {
	{ READS " " COPIES, EIO, REALISM_COMMON, on_file },
	{ READS, SHORT, REALISM_RARE, on_file },
	{ WRITES " " COPIES " fallocate", ENOSPC, REALISM_COMMON, on_file },
	{ WRITES, EIO, REALISM_COMMON, on_file },
	{ WRITES, EDQUOT, REALISM_RARE, on_file },
	{ WRITES " " COPIES, SHORT, REALISM_COMMON, on_file },
	{ "fsync fdatasync syncfs sync_file_range", EIO, REALISM_COMMON, on_disk },
	{ "fsync fdatasync", ENOSPC, REALISM_COMMON, on_file },
	{ "close", EIO, REALISM_RARE, on_written_file },
	{ "close", ENOSPC, REALISM_RARE, on_written_file },

	{ OPENS, EMFILE, REALISM_COMMON, always },
	{ OPENS, EACCES, REALISM_RARE, on_disk },
	{ OPENS, EIO, REALISM_RARE, on_disk },
	{ OPENS, ENOSPC, REALISM_COMMON, creating },
	{ STATS " getdents64 readlink readlinkat", EIO, REALISM_RARE, on_disk },
	{ RENAMES " " MAKES_NAME, ENOSPC, REALISM_COMMON, on_disk },
	{ RENAMES " unlink unlinkat rmdir truncate ftruncate", EIO, REALISM_RARE, on_disk },
	{ MAKES_NAME, EACCES, REALISM_RARE, on_disk },
	{ "chmod fchmod fchmodat chown fchown lchown fchownat", EIO, REALISM_RARE, on_disk },
	{ "flock", ENOLCK, REALISM_RARE, always },
	{ "fcntl", ENOLCK, REALISM_RARE, locks },

	{ READS " " WRITES " sendfile", ECONNRESET, REALISM_COMMON, on_tcp },
	{ READS " connect", ETIMEDOUT, REALISM_RARE, on_tcp },
	{ WRITES " sendfile", EPIPE, REALISM_COMMON, on_tcp },
	{ READS " " WRITES " sendfile", SHORT, REALISM_COMMON, tcp_may_be_short },
	{ READS " " WRITES, SHORT, REALISM_COMMON, pipe_may_be_short },
	{ "connect", ECONNREFUSED, REALISM_COMMON, on_tcp },
	{ "bind listen", EADDRINUSE, REALISM_COMMON, on_tcp },
	{ "accept accept4", ECONNABORTED, REALISM_COMMON, on_tcp },
	{ "accept accept4 socket", ENOBUFS, REALISM_RARE, always },

	{ MAKES_DESCRIPTOR, EMFILE, REALISM_COMMON, always },
	{ "fcntl", EMFILE, REALISM_COMMON, duplicates },
	{ "epoll_ctl", ENOMEM, REALISM_RARE, adds_watch },
	{ "inotify_add_watch", ENOSPC, REALISM_COMMON, always },
	{ "mmap", ENOMEM, REALISM_COMMON, new_mapping },
	{ "mremap shmget shmat", ENOMEM, REALISM_COMMON, always },
	{ FORKS, EAGAIN, REALISM_COMMON, always },
	{ FORKS " execve", ENOMEM, REALISM_RARE, always },

	{ READS " " WRITES " accept accept4", EINTR, REALISM_COMMON, interruptible_stream },
	{ "poll ppoll select pselect6", EINTR, REALISM_COMMON, interruptible },
	{ "wait4", EINTR, REALISM_COMMON, interruptible_wait },
	/* These are interrupted even by a stop and a continue. */
	{ "epoll_wait epoll_pwait epoll_pwait2", EINTR, REALISM_COMMON, always },
};

size_t realism_faults(const struct site *site, const struct site_call *sample,
		      struct realistic_fault out[MAX_REALISTIC])
{
	size_t count = 0;

	for (const struct row *row = table; row < table + COUNT_OF(table); row++) {
		if (count == MAX_REALISTIC || !syscall_is_among(site->call, row->calls) ||
		    !row->applies((struct use){ site, sample }) ||
		    (row->error == SHORT && sample->result < 2))
			continue;
		out[count++] = (struct realistic_fault){
			.error = row->error,
			.realism = row->realism,
			.after = syscall_is_among(site->call, "close"),
			.transient = row->error == EINTR || row->error == ECONNABORTED,
		};
	}
	return count;
}

static const char *why_a_lie(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind)
{
	int error = errno_of_result(rule->result);
	bool endless = rule->last == UINT64_MAX && rule->step == 1 && !rule->max_faults &&
		       rule->probability == 1;

	if (rule->pokes.count)
		return "it changes the program's memory";
	if (rule->result_kind == RESULT_VALUE && !error)
		return rule->after ? "the call did something else than its result says"
				   : "the call reports success without having run";
	if (error == EINTR && fd_kind == SF_FD_FILE)
		return "calls on a regular file are not interrupted";
	if (error == EINTR && endless)
		return "no signal interrupts every call for ever";
	if (error == EAGAIN &&
	    syscall_is_among(call, READS " " WRITES " " COPIES " accept accept4"))
		return "the descriptor was ready, or blocking";
	if (error && !rule->after && syscall_is_among(call, "close"))
		return "Linux frees the descriptor even when close fails";
	return NULL;
}

enum realism realism_of_rule(const struct rule *rule, const struct syscall *call,
			     enum sf_fd_kind fd_kind, const char **why)
{
	int error = errno_of_result(rule->result);

	*why = why_a_lie(rule, call, fd_kind);
	if (*why)
		return REALISM_LIE;
	if (!error && !rule->short_length)
		return REALISM_RARE;
	for (const struct row *row = table; row < table + COUNT_OF(table); row++)
		if (row->error == error && syscall_is_among(call, row->calls))
			return row->realism;
	return REALISM_UNUSUAL;
}
