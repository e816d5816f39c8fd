/*
 * From the ERRORS sections of the manual pages, less what only a wrong argument causes (EBADF,
 * EFAULT, EINVAL) and what describes a different but healthy world (ENOENT, EEXIST): a program is
 * right to behave differently there. Errors that the pages leave to the layer below are added: EIO
 * from a file system, and ENETUNREACH from a send. An error that programs handle like one that is
 * listed (ENFILE, EHOSTUNREACH) would only repeat its trials. tests/conditions/test_realism.py has
 * the kernel give each error that a test can provoke.
 */
#include "faults/realism.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define FILE_READS "read pread64 readv preadv preadv2"
#define FILE_WRITES "write pwrite64 writev pwritev pwritev2"
#define READS "read readv preadv2 recvfrom recvmsg"
#define WRITES "write writev pwritev2 sendto sendmsg"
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

/* The commands of fcntl64, which the headers of a 64-bit program lack. */
#define I386_SETLK64 13
#define I386_SETLKW64 14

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

static bool on_blocking_tcp(struct use use)
{
	return has(use, TRAIT_TCP | TRAIT_BLOCKING);
}

static bool on_ip(struct use use)
{
	return on_tcp(use) || has(use, TRAIT_UDP);
}

static bool on_udp(struct use use)
{
	return has(use, TRAIT_UDP);
}

/* A pair of its own that never blocks only wakes the program's event loop, and has no peer. */
static bool on_unix(struct use use)
{
	return has(use, TRAIT_UNIX) && (has(use, TRAIT_BLOCKING) || !has(use, TRAIT_OWN_PEER));
}

static bool on_connection(struct use use)
{
	return on_tcp(use) || on_unix(use);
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
	return (use.site->fd_kind == SF_FD_PIPE || on_unix(use)) && stream_may_be_short(use) &&
	       (use.sample->result > PIPE_BUF || (int)use.sample->args[0] == 0);
}

/* The first send finds an empty buffer. */
static bool may_be_full(struct use use)
{
	return on_connection(use) && !has(use, TRAIT_BLOCKING) && stream_may_be_short(use) &&
	       use.sample->number > 1 && !has(use, TRAIT_ACCEPTED);
}

static bool handles_signals(struct use use)
{
	return has(use, TRAIT_HANDLES_SIGNALS);
}

static bool interruptible(struct use use)
{
	return has(use, TRAIT_INTERRUPTIBLE);
}

static bool interruptible_stream(struct use use)
{
	int flags = syscall_is_among(use.site->call, "recvfrom sendto")	  ? (int)use.sample->args[3]
		    : syscall_is_among(use.site->call, "recvmsg sendmsg") ? (int)use.sample->args[2]
									  : 0;

	return has(use, TRAIT_INTERRUPTIBLE | TRAIT_BLOCKING) && !(flags & MSG_DONTWAIT);
}

static bool interruptible_wait(struct use use)
{
	int options = (int)use.sample->args[syscall_is_among(use.site->call, "waitid") ? 3 : 2];

	return interruptible(use) && !(options & WNOHANG);
}

static bool takes_flock(struct use use)
{
	return !(use.sample->args[1] & LOCK_UN);
}

static bool waits_for_flock(struct use use)
{
	return interruptible(use) && takes_flock(use) && !(use.sample->args[1] & LOCK_NB);
}

static bool waits_for_lock(struct use use)
{
	int command = (int)use.sample->args[1];

	return interruptible(use) &&
	       (command == F_SETLKW || command == F_OFD_SETLKW || command == I386_SETLKW64);
}

static bool between_directories(struct use use)
{
	return on_disk(use) && has(use, TRAIT_CROSSES_DIRECTORIES);
}

static bool renames_with_flags(struct use use)
{
	return on_disk(use) && (int)use.sample->args[4] & (RENAME_NOREPLACE | RENAME_EXCHANGE);
}

static bool opens_nameless(struct use use)
{
	return on_disk(use) && (use.sample->args[syscall_find_arg(use.site->call, "p") + 1] &
				O_TMPFILE) == O_TMPFILE;
}

static bool grows_mapping(struct use use)
{
	return use.sample->args[2] > use.sample->args[1];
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
	int command = (int)use.sample->args[1];

	return command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
	       command == F_OFD_SETLKW || command == I386_SETLK64 || command == I386_SETLKW64;
}

enum {
	AFTER = 1 << 0,
	RESETS = 1 << 1,
	BURST = 1 << 2,
	ONCE = 1 << 3,
	FALLBACK = 1 << 4,
};

static const struct row {
	const char *calls;
	int error;
	enum realism realism;
	bool (*applies)(struct use use);
	unsigned marks;
} table[] = {
	{ FILE_READS " " COPIES, EIO, REALISM_COMMON, on_file, 0 },
	{ FILE_READS, SHORT, REALISM_RARE, on_file, 0 },
	{ FILE_WRITES " " COPIES " fallocate", ENOSPC, REALISM_COMMON, on_file, 0 },
	{ FILE_WRITES, EIO, REALISM_COMMON, on_file, 0 },
	{ FILE_WRITES, EDQUOT, REALISM_RARE, on_file, 0 },
	{ FILE_WRITES " " COPIES, SHORT, REALISM_COMMON, on_file, FALLBACK },
	{ "copy_file_range", EXDEV, REALISM_COMMON, on_file, FALLBACK },
	{ "fallocate", EIO, REALISM_RARE, on_file, 0 },
	{ "fallocate", EOPNOTSUPP, REALISM_RARE, on_file, FALLBACK },
	{ "fsync fdatasync syncfs sync_file_range", EIO, REALISM_COMMON, on_disk, 0 },
	{ "fsync fdatasync sync_file_range", ENOSPC, REALISM_COMMON, on_file, 0 },
	{ "fsync fdatasync", EDQUOT, REALISM_RARE, on_file, 0 },
	{ "close", EIO, REALISM_RARE, on_written_file, AFTER },
	{ "close", ENOSPC, REALISM_RARE, on_written_file, AFTER },

	{ OPENS, EMFILE, REALISM_COMMON, always, 0 },
	{ OPENS, EACCES, REALISM_RARE, on_disk, 0 },
	{ OPENS, EIO, REALISM_RARE, on_disk, 0 },
	{ OPENS, ENOSPC, REALISM_COMMON, creating, 0 },
	{ "open openat", EOPNOTSUPP, REALISM_RARE, opens_nameless, FALLBACK },
	{ STATS " getdents64 readlink readlinkat", EIO, REALISM_RARE, on_disk, 0 },
	{ RENAMES " " MAKES_NAME, ENOSPC, REALISM_COMMON, on_disk, 0 },
	{ RENAMES " link linkat", EXDEV, REALISM_COMMON, between_directories, FALLBACK },
	{ "renameat2", EINVAL, REALISM_RARE, renames_with_flags, FALLBACK },
	{ "link linkat", EPERM, REALISM_RARE, on_disk, FALLBACK },
	{ RENAMES " unlink unlinkat rmdir truncate ftruncate", EIO, REALISM_RARE, on_disk, 0 },
	{ MAKES_NAME, EACCES, REALISM_RARE, on_disk, 0 },
	{ "chmod fchmod fchmodat chown fchown lchown fchownat", EIO, REALISM_RARE, on_disk, 0 },
	{ "flock", ENOLCK, REALISM_RARE, takes_flock, 0 },
	{ "fcntl", ENOLCK, REALISM_RARE, locks, 0 },

	{ READS, ECONNRESET, REALISM_COMMON, on_connection, RESETS | ONCE },
	{ WRITES " sendfile", ECONNRESET, REALISM_COMMON, on_tcp, RESETS | ONCE },
	{ WRITES " sendfile", EPIPE, REALISM_COMMON, on_connection, RESETS | ONCE },
	{ READS " " WRITES " sendfile", ETIMEDOUT, REALISM_RARE, on_tcp, RESETS | ONCE },
	{ READS " " WRITES " sendfile", SHORT, REALISM_COMMON, tcp_may_be_short, 0 },
	{ READS " " WRITES, SHORT, REALISM_COMMON, pipe_may_be_short, 0 },
	{ WRITES " sendfile", EAGAIN, REALISM_COMMON, may_be_full, BURST | FALLBACK },
	{ "connect", ECONNREFUSED, REALISM_COMMON, on_tcp, RESETS },
	{ "connect", ECONNREFUSED, REALISM_COMMON, on_unix, 0 },
	{ "connect", ETIMEDOUT, REALISM_RARE, on_blocking_tcp, 0 },
	{ "connect", ENETUNREACH, REALISM_RARE, on_ip, 0 },
	{ "write writev sendto sendmsg sendmmsg", ENETUNREACH, REALISM_RARE, on_udp, 0 },
	{ "bind listen", EADDRINUSE, REALISM_COMMON, on_tcp, 0 },
	{ "accept accept4", ECONNABORTED, REALISM_COMMON, on_tcp, BURST },
	{ "accept accept4 socket", ENOBUFS, REALISM_RARE, always, 0 },

	{ MAKES_DESCRIPTOR, EMFILE, REALISM_COMMON, always, 0 },
	{ "fcntl", EMFILE, REALISM_COMMON, duplicates, 0 },
	{ "epoll_ctl", ENOMEM, REALISM_RARE, adds_watch, 0 },
	{ "epoll_ctl", ENOSPC, REALISM_RARE, adds_watch, 0 },
	{ "inotify_add_watch", ENOSPC, REALISM_COMMON, always, 0 },
	/* brk has no errno. The condition no-memory refuses it as the kernel does. */
	{ "mmap", ENOMEM, REALISM_COMMON, new_mapping, 0 },
	{ "mremap", ENOMEM, REALISM_COMMON, grows_mapping, 0 },
	{ "shmget shmat", ENOMEM, REALISM_COMMON, always, 0 },
	{ FORKS, EAGAIN, REALISM_COMMON, always, 0 },
	{ FORKS " execve", ENOMEM, REALISM_RARE, always, 0 },

	{ READS " " WRITES " accept accept4", EINTR, REALISM_COMMON, interruptible_stream, BURST },
	{ "wait4 waitid", EINTR, REALISM_COMMON, interruptible_wait, BURST },
	{ "flock", EINTR, REALISM_COMMON, waits_for_flock, BURST },
	{ "fcntl", EINTR, REALISM_COMMON, waits_for_lock, BURST },
	/* SA_RESTART restarts none of these. */
	{ "poll ppoll select pselect6", EINTR, REALISM_COMMON, handles_signals, BURST },
	/* These are interrupted even by a stop and a continue. */
	{ "epoll_wait epoll_pwait epoll_pwait2", EINTR, REALISM_COMMON, always, BURST },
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
			.after = row->marks & AFTER,
			.resets = row->marks & RESETS,
			.repeats = row->marks & ONCE	? REPEATS_NEVER
				   : row->marks & BURST ? REPEATS_BRIEFLY
							: REPEATS_FOR_EVER,
			.has_fallback = row->marks & FALLBACK,
		};
	}
	return count;
}

enum realism realism_of_error(const struct syscall *call, int error)
{
	for (const struct row *row = table; row < table + COUNT_OF(table); row++)
		if (row->error == error && syscall_is_among(call, row->calls))
			return row->realism;
	return REALISM_UNUSUAL;
}
