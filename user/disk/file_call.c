#include "disk/file_call.h"

#include "base/file.h"
#include "base/process.h"
#include "base/process_path.h"
#include "stack/thread_view.h"

#include <limits.h>
#include <sys/uio.h>

#define AT_OFFSET "pwrite64 pwritev pwritev2"
#define COPIES "copy_file_range splice"

static const char *const calls_of_kind[] = {
	[CALL_OPEN] = "open openat openat2 creat",
	[CALL_WRITE] = ("write writev sendfile sendfile64 " AT_OFFSET " " COPIES),
	[CALL_TRUNCATE] = "truncate truncate64 ftruncate ftruncate64",
	[CALL_ALLOCATE] = "fallocate",
	[CALL_MAKE] = "mkdir mkdirat mknod mknodat symlink symlinkat",
	[CALL_LINK] = "link linkat",
	[CALL_RENAME] = "rename renameat renameat2",
	[CALL_UNLINK] = "unlink unlinkat rmdir",
	[CALL_SYNC] = "fsync fdatasync",
	[CALL_SYNC_ALL] = "sync syncfs",
	[CALL_SYNC_MAPPING] = "msync",
	[CALL_ASYNC] = "io_uring_setup io_submit",
};

struct call_set file_call_set(void)
{
	struct call_set calls = { 0 };

	for (size_t kind = 0; kind < COUNT_OF(calls_of_kind); kind++) {
		AUTO(strings_free) struct strings names = { 0 };

		strings_split(&names, calls_of_kind[kind], " ");
		VEC_EACH(name, &names)
			call_set_add(&calls, syscall_named(*name));
	}
	return calls;
}

/* A 32-bit program passes a 64-bit value in two arguments. */
static uint64_t wide_arg(const struct event *event, int index)
{
	return event->args[index] | (event->abi == ABI_32 ? event->args[index + 1] << 32 : 0);
}

static uint64_t open_flags(const struct event *event)
{
	uint64_t flags = event->args[syscall_find_arg(event->call, "p") + 1];

	if (syscall_is_among(event->call, "openat2"))
		memory_read(event->tid, flags, &flags, sizeof(flags));
	return syscall_is_among(event->call, "creat") ? O_WRONLY | O_CREAT | O_TRUNC : flags;
}

static void decode_write(const struct event *event, struct file_call *call)
{
	call->offset = syscall_is_among(event->call, AT_OFFSET) ? wide_arg(event, 3) : AT_POSITION;
	call->may_block = syscall_is_among(event->call, "splice sendfile sendfile64");
	if (syscall_is_among(event->call, "pwritev2"))
		call->flags = (event->args[5] & RWF_APPEND ? O_APPEND : 0) |
			      (event->args[5] & (RWF_DSYNC | RWF_SYNC) ? O_DSYNC : 0);
	if (!syscall_is_among(event->call, COPIES))
		return;
	call->fd = (int)event->args[2];
	if (event->args[3])
		memory_read(event->tid, event->args[3], &call->offset, sizeof(call->offset));
}

struct file_call file_call_decode(const struct event *event, uint64_t length)
{
	struct file_call call = { .fd = event->call->args[0] == 'f' ? (int)event->args[0] : -1,
				  .length = length };

	while (call.kind < CALL_ASYNC && !syscall_is_among(event->call, calls_of_kind[call.kind]))
		call.kind++;
	if (call.kind == CALL_OPEN) {
		call.flags = open_flags(event);
	} else if (call.kind == CALL_WRITE) {
		decode_write(event, &call);
	} else if (call.kind == CALL_TRUNCATE) {
		call.length =
			has_suffix(event->call->name, "64") ? wide_arg(event, 1) : event->args[1];
	} else if (call.kind == CALL_ALLOCATE) {
		call.flags = (uint32_t)event->args[1];
		call.offset = wide_arg(event, 2);
		call.length = wide_arg(event, event->abi == ABI_32 ? 4 : 3);
	} else if (syscall_is_among(event->call, "renameat2 msync")) {
		call.flags = (uint32_t)event->args[call.kind == CALL_RENAME ? 4 : 2];
	}
	return call;
}

static char *resolve_arg(const struct event *event, size_t arg, int root, bool follow)
{
	int directory =
		arg && event->call->args[arg - 1] == 'd' ? (int)event->args[arg - 1] : AT_FDCWD;
	char name[PATH_MAX];
	size_t got = memory_read(event->tid, event->args[arg], name, sizeof(name));

	if (!memchr(name, '\0', got))
		return NULL;
	for (size_t end = strlen(name); end > 1 && name[end - 1] == '/';)
		name[--end] = '\0';

	AUTO_FREE char *start = name[0] == '/' ? process_link_path(event->tid, "root")
					       : process_fd_path(event->tid, directory);
	AUTO_FREE char *path = start ? xformat("%s/%s", start, name) : NULL;

	return path ? path_resolve_in_root(root, path, follow) : NULL;
}

void file_call_resolve(struct file_call *call, const struct event *event, int root)
{
	bool follow = call->kind == CALL_TRUNCATE ||
		      (call->kind == CALL_OPEN && !(call->flags & O_NOFOLLOW));
	const char *kinds = event->call->args, *first = strchr(kinds, 'p');
	const char *second = first ? strchr(first + 1, 'p') : NULL;

	if (first)
		call->path = resolve_arg(event, first - kinds, root, follow);
	if (second)
		call->new_path = resolve_arg(event, second - kinds, root, false);
}

void file_call_locate(struct file_call *call, pid_t tid, uint64_t size)
{
	AUTO_FREE char *name = xformat("fdinfo/%d", call->fd);
	AUTO(text_free) struct text info = { 0 };

	process_read(tid, name, &info);

	const char *position = after_prefix(text_string(&info), "pos:");
	const char *flags = strstr(text_string(&info), "flags:");

	call->flags |= flags ? strtoull(flags + strlen("flags:"), NULL, 8) : 0;
	/* On Linux, even pwrite appends to a file that was opened so. */
	if (call->flags & O_APPEND)
		call->offset = size;
	else if (call->offset == AT_POSITION)
		call->offset = position ? strtoull(position, NULL, 10) : 0;
}

void file_call_free(struct file_call *call)
{
	free(TAKE(call->path));
	free(TAKE(call->new_path));
}
