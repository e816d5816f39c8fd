#include "model/condition.h"

#include "base/suggest.h"

#define READS "read pread64 readv preadv preadv2"
#define WRITES "write pwrite64 writev pwritev pwritev2 sendfile"
#define COPIES "copy_file_range splice"
#define SYNCS "fsync fdatasync sync_file_range"
#define OPENS "open openat openat2 creat"
#define CHANGES_FILE "ftruncate fallocate"
#define CHANGES_STATUS "fchmod fchown fsetxattr fremovexattr"
#define CHANGES_NAME                                                                               \
	"creat mkdir mkdirat mknod mknodat link linkat symlink symlinkat rename renameat "         \
	"renameat2 unlink unlinkat rmdir truncate chmod fchmodat fchmodat2 chown "                 \
	"lchown fchownat utime utimes futimesat utimensat setxattr lsetxattr "                     \
	"removexattr lremovexattr"
#define LOOKS_UP "stat lstat fstat newfstatat statx getdents getdents64 readlink readlinkat"
#define MAKES_DESCRIPTOR                                                                           \
	OPENS " open_by_handle_at dup pipe pipe2 socket socketpair accept accept4 epoll_create "   \
	      "epoll_create1 eventfd eventfd2 timerfd_create inotify_init inotify_init1 "          \
	      "memfd_create pidfd_open mq_open io_uring_setup pidfd_getfd userfaultfd "            \
	      "fanotify_init perf_event_open"
#define RECEIVES "read readv recvfrom recvmsg recvmmsg splice"
#define SENDS "write writev sendto sendmsg sendmmsg sendfile"

static const struct condition_info infos[CONDITION_COUNT] = {
	[CONDITION_DISK_FULL] = { "disk-full", "the disk fills", SUBJECT_OF_DISK, .error = ENOSPC,
				  .takes_size = true,
				  .beyond_ebpf =
					  "a short write, and a statfs that shows no space" },
	[CONDITION_DISK_BROKEN] = { "disk-broken", "the disk breaks", SUBJECT_OF_DISK,
				    .error = EIO },
	[CONDITION_READ_ONLY] = { "read-only", "the disk turns read-only", SUBJECT_OF_DISK,
				  .error = EROFS,
				  .beyond_ebpf = "EEXIST and ENOENT, which come before EROFS" },
	[CONDITION_DISK_SLOW] = { "disk-slow", "the disk slows down", SUBJECT_OF_DISK,
				  .needs_delay = true, .beyond_ebpf = "a delay",
				  .needs_ptrace = true },
	[CONDITION_NO_DESCRIPTORS] = { "no-descriptors", "descriptors run out", SUBJECT_OF_LIMIT,
				       .error = EMFILE },
	[CONDITION_NO_PROCESSES] = { "no-processes", "processes run out", SUBJECT_OF_LIMIT,
				     .error = EAGAIN },
	[CONDITION_NO_MEMORY] = { "no-memory", "memory runs out", SUBJECT_OF_LIMIT,
				  .error = ENOMEM },
	[CONDITION_PEER_DOWN] = { "peer-down", "the peer goes down", SUBJECT_OF_PEER,
				  .beyond_ebpf = "a real reset", .needs_ptrace = true },
	[CONDITION_PEER_CLOSED] = { "peer-closed", "the peer closes early", SUBJECT_OF_PEER,
				    .takes_size = true, .beyond_ebpf = "an early end of file",
				    .needs_ptrace = true },
	[CONDITION_PEER_SILENT] = { "peer-silent", "the peer falls silent", SUBJECT_OF_PEER,
				    .is_silence = true, .beyond_ebpf = "a socket filter",
				    .needs_ptrace = true },
	[CONDITION_PEER_SLOW] = { "peer-slow", "the peer slows down", SUBJECT_OF_PEER,
				  .needs_delay = true, .beyond_ebpf = "a delay",
				  .needs_ptrace = true },
	[CONDITION_DNS_DOWN] = { "dns-down", "the name servers fall silent", SUBJECT_OF_PEER,
				 .is_silence = true, .beyond_ebpf = "a socket filter",
				 .needs_ptrace = true },
};

/* The first row that has the call counts. */
static const struct {
	enum condition condition;
	enum sf_test test;
	const char *calls;
} table[] = {
	{ CONDITION_DISK_FULL, SF_TEST_GROWS_FILE, WRITES " " COPIES " fallocate" },
	{ CONDITION_DISK_FULL, SF_TEST_ALWAYS, "mkdir mkdirat" },
	{ CONDITION_DISK_FULL, SF_TEST_TRACER_ONLY, "statfs fstatfs" },

	{ CONDITION_DISK_BROKEN, SF_TEST_ON_FILE, READS " " WRITES " " COPIES " " CHANGES_FILE },
	{ CONDITION_DISK_BROKEN, SF_TEST_ALWAYS,
	  OPENS " " SYNCS " syncfs " CHANGES_NAME " " CHANGES_STATUS " " LOOKS_UP },

	{ CONDITION_READ_ONLY, SF_TEST_WRITES_FILE, WRITES " " COPIES " " CHANGES_FILE },
	{ CONDITION_READ_ONLY, SF_TEST_ALWAYS, CHANGES_NAME " " CHANGES_STATUS },
	{ CONDITION_READ_ONLY, SF_TEST_OPENS_TO_WRITE, OPENS },
	{ CONDITION_READ_ONLY, SF_TEST_ASKS_TO_WRITE, "access faccessat faccessat2" },
	{ CONDITION_READ_ONLY, SF_TEST_TRACER_ONLY, "statfs fstatfs" },

	{ CONDITION_DISK_SLOW, SF_TEST_ON_FILE, READS " " WRITES " " COPIES },
	{ CONDITION_DISK_SLOW, SF_TEST_ALWAYS, SYNCS " syncfs" },

	{ CONDITION_NO_DESCRIPTORS, SF_TEST_ALWAYS, MAKES_DESCRIPTOR },
	{ CONDITION_NO_DESCRIPTORS, SF_TEST_DUPLICATES, "fcntl" },
	{ CONDITION_NO_DESCRIPTORS, SF_TEST_NEW_DESCRIPTOR, "signalfd signalfd4" },

	{ CONDITION_NO_PROCESSES, SF_TEST_ALWAYS, "clone clone3 fork vfork" },

	{ CONDITION_NO_MEMORY, SF_TEST_MAPS_DATA, "mmap" },
	{ CONDITION_NO_MEMORY, SF_TEST_GROWS_MAPPING, "mremap" },
	{ CONDITION_NO_MEMORY, SF_TEST_MAKES_WRITABLE, "mprotect" },
	{ CONDITION_NO_MEMORY, SF_TEST_GROWS_HEAP, "brk" },

	{ CONDITION_PEER_DOWN, SF_TEST_TRACER_ONLY, "connect " RECEIVES " " SENDS },
	{ CONDITION_PEER_CLOSED, SF_TEST_TRACER_ONLY, "read readv recvfrom recvmsg splice" },
	{ CONDITION_PEER_SILENT, SF_TEST_TRACER_ONLY, "connect " RECEIVES " " SENDS },
	{ CONDITION_PEER_SLOW, SF_TEST_TRACER_ONLY, SENDS " shutdown close" },
	{ CONDITION_DNS_DOWN, SF_TEST_TRACER_ONLY, "connect " SENDS },
};

const struct condition_info *condition_info(enum condition condition)
{
	return &infos[condition];
}

int condition_parse(const char *name, enum condition *out, struct error *err)
{
	AUTO_FREE char *spelled = xstrdup(name);
	struct suggestion nearest = { .typed = name };

	for (char *line = spelled; (line = strchr(line, '_'));)
		*line = '-';
	for (*out = CONDITION_NONE + 1; *out < CONDITION_COUNT; ++*out) {
		if (strcasecmp(spelled, infos[*out].name) == 0)
			return 0;
		suggestion_offer(&nearest, infos[*out].name);
	}
	*out = CONDITION_NONE;
	error_fill(err, EINVAL, "unknown condition \"%s\"", name);
	return suggestion_hint(&nearest, "`sysfault run --help` lists the conditions", err);
}

enum sf_test condition_test(enum condition condition, const struct syscall *call)
{
	for (size_t i = 0; i < COUNT_OF(table); i++)
		if (table[i].condition == condition && syscall_is_among(call, table[i].calls))
			return table[i].test;
	return SF_TEST_NEVER;
}

struct call_set condition_calls(enum condition condition)
{
	struct call_set calls = { 0 };

	for (size_t i = 0; i < syscall_count(); i++)
		if (condition_test(condition, syscall_at(i)) != SF_TEST_NEVER)
			call_set_add(&calls, syscall_at(i));
	return calls;
}
