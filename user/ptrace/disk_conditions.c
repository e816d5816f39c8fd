#include "ptrace/disk_conditions.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process_memory.h"
#include "base/process_path.h"
#include "disk/file_call.h"
#include "ptrace/paths.h"
#include "syscall/structs.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BLOCK_SIZE 4096
#define STAT_BLOCK_SIZE 512

static bool is_regular(const struct event *call, int fd, struct stat *info)
{
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", call->tid, fd);
	AUTO_FREE char *path = process_fd_path(call->tid, fd);

	return path && !after_prefix(path, "/memfd:") && stat(link, info) == 0 &&
	       S_ISREG(info->st_mode);
}

/* The kernel refuses a descriptor that is open only to read, before the disk has a say. */
static bool writes_regular_file(const struct event *call, int fd, struct stat *info)
{
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", call->tid, fd);

	return lstat(link, info) == 0 && info->st_mode & S_IWUSR && is_regular(call, fd, info);
}

static bool uses_regular_file(const struct event *call)
{
	struct stat info;

	for (size_t arg = 0; call->call->args[arg]; arg++)
		if (call->call->args[arg] == 'f' && is_regular(call, (int)call->args[arg], &info))
			return true;
	return false;
}

/* A copy may ask for far more than its source has. */
static uint64_t bytes_to_write(const struct event *call, uint64_t asked)
{
	bool is_sendfile = syscall_is_among(call->call, "sendfile");
	struct file_call source = { .fd = (int)call->args[is_sendfile], .offset = AT_POSITION };
	uint64_t offset_address = call->args[is_sendfile ? 2 : 1];
	struct stat info;

	if ((!is_sendfile && !syscall_is_among(call->call, "copy_file_range splice")) ||
	    !is_regular(call, source.fd, &info) || !info.st_blocks)
		return asked;
	/* Only i386's old sendfile has a 32-bit offset. */
	if (offset_address)
		read_abi_word(call->tid,
			      is_sendfile && !call->call->variant_of && call->abi == ABI_32
				      ? ABI_32
				      : ABI_64,
			      offset_address, 0, &source.offset);
	file_call_locate(&source, call->tid, info.st_size);
	return MIN(asked, info.st_size - MIN((uint64_t)info.st_size, source.offset));
}

/* Where the file's space from `offset` on ends: at a hole, or after what was reserved. */
static uint64_t end_of_space(const struct event *call, int fd, const struct stat *info,
			     uint64_t offset)
{
	uint64_t size = info->st_size, allocated = (uint64_t)info->st_blocks * STAT_BLOCK_SIZE;

	if (allocated > roundup(size, BLOCK_SIZE) + BLOCK_SIZE)
		return allocated;
	if (allocated >= size || offset >= size)
		return size;
	AUTO_FREE char *link = xformat("/proc/%d/fd/%d", call->tid, fd);
	AUTO_FD int file = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	off_t hole = lseek(file, (off_t)offset, SEEK_HOLE);

	return hole < 0 ? size : (uint64_t)hole;
}

/* Takes what the call needs from the space that is left. Returns whether that is too little. */
static bool take_space(struct tracee *tracee, uint64_t allowance, uint64_t *used)
{
	struct event *call = &tracee->call;
	struct file_call file = file_call_decode(call, short_io_length(call));
	bool writes = file.kind == CALL_WRITE;
	struct stat info;

	if (!writes_regular_file(call, file.fd, &info) ||
	    (!writes && file.flags & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_COLLAPSE_RANGE)))
		return false;
	if (writes) {
		file_call_locate(&file, call->tid, info.st_size);
		file.length = bytes_to_write(call, file.length);
	}
	uint64_t end = end_of_space(call, file.fd, &info, file.offset);
	uint64_t has = MIN(file.length, end - MIN(end, file.offset));
	uint64_t left = allowance - MIN(allowance, *used), needs = file.length - has;

	if (needs > left && (!writes || !(has + left)))
		return true;
	*used += MIN(needs, left);
	if (writes)
		tracee->meter = (struct meter){ used, MIN(needs, left), has, NULL };
	if (needs <= left)
		return false;
	call->action = (struct rule_action){ .short_length = has + left };
	return true;
}

/* The mode of the file that the argument names; 0 if only its directory exists, and else -1. */
static int mode_of_name(const struct tracee *tracee, size_t arg)
{
	AUTO_FREE char *path = tracee_real_path(tracee, arg);
	struct stat info;

	if (!path)
		return -1;
	return lstat(path, &info) == 0 ? (int)info.st_mode : 0;
}

/* The kernel looks a name up before it asks for space or for the right to write. */
static bool changes_disk(const struct tracee *tracee, enum sf_test test)
{
	const struct event *call = &tracee->call;
	int path_arg = syscall_find_arg(call->call, "p");

	if (path_arg < 0 || !call->args[path_arg])
		return true;
	bool opens = syscall_is_among(call->call, "open openat openat2 creat");
	uint64_t flags = opens ? file_call_decode(call, 0).flags : 0;

	if ((opens && (flags & O_PATH || !(flags & (O_ACCMODE | O_CREAT | O_TRUNC)))) ||
	    (test == SF_TEST_ASKS_TO_WRITE && !(call->args[path_arg + 1] & W_OK)))
		return false;
	int last_arg = (int)(strrchr(call->call->args, 'p') - call->call->args);
	int mode = mode_of_name(tracee, last_arg);
	int first_mode = last_arg == path_arg ? mode : mode_of_name(tracee, path_arg);

	if (syscall_is_among(call->call, "unlink unlinkat rmdir rename renameat renameat2"))
		return first_mode >= 0 && mode >= 0;
	if (syscall_is_among(call->call, "link linkat") && first_mode <= 0)
		return false;
	if (syscall_is_among(call->call, "truncate"))
		return mode > 0 && S_ISREG(mode);
	if (syscall_is_among(call->call,
			     "mkdir mkdirat mknod mknodat link linkat symlink symlinkat"))
		return mode == 0;
	if (!opens || mode < 0)
		return mode > 0;
	if (!mode)
		return flags & O_CREAT;
	if ((flags & O_TMPFILE) == O_TMPFILE)
		return S_ISDIR(mode);
	return S_ISREG(mode) && flags & (O_ACCMODE | O_TRUNC) &&
	       (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
}

static bool names_memory_file(const struct tracee *tracee)
{
	AUTO_FREE char *path = tracee_first_path(tracee);

	return path && after_prefix(path, "/memfd:");
}

bool disk_condition_meet(struct tracer *tracer, struct tracee *tracee, size_t index,
			 enum sf_test test)
{
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	uint64_t *used = &tracer->conditions[index].used;
	struct event *call = &tracee->call;
	bool is_full = *used >= rule->allowance;
	struct stat info;

	if (test == SF_TEST_ON_FILE)
		return uses_regular_file(call);
	if (test == SF_TEST_WRITES_FILE)
		return writes_regular_file(call, file_call_decode(call, 0).fd, &info);
	if (test == SF_TEST_GROWS_FILE)
		return take_space(tracee, rule->allowance, used);
	if (test == SF_TEST_TRACER_ONLY) {
		call->action = (struct rule_action){ 0 };
		tracee->edits_statfs = is_full;
		return tracee->edits_statfs;
	}
	if (names_memory_file(tracee))
		return false;
	if (rule->condition == CONDITION_DISK_BROKEN || rule->condition == CONDITION_DISK_SLOW)
		return true;
	return is_full && changes_disk(tracee, test);
}

void disk_condition_return(const struct tracee *tracee)
{
	const struct event *call = &tracee->call;
	const struct statfs_layout layout = statfs_layout_of(call->call, call->abi);
	const uint64_t shown = call->args[layout.arg], none[2] = { 0 };
	uint32_t flags = 0;

	if (call->result ||
	    !memory_read_all(call->tid, shown + layout.flags, &flags, sizeof(flags)))
		return;
	flags |= ST_RDONLY;
	if (tracee->rule->condition == CONDITION_READ_ONLY)
		memory_write(call->tid, shown + layout.flags, &flags, sizeof(flags));
	else
		memory_write(call->tid, shown + layout.free_blocks, none, 2 * layout.count_size);
}
