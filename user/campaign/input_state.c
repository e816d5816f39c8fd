#include "campaign/input_state.h"

#include "base/file.h"
#include "base/path.h"
#include "campaign/directory.h"
#include "model/path_glob.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

/* Beyond these sizes, a file is known by its size and its modification time. */
#define MAX_READ_FILE ((uint64_t)256 << 20)
#define MAX_LOOKED_UP_FILE ((uint64_t)1 << 20)
#define MAX_ALL_LOOKED_UP ((uint64_t)64 << 20)

int input_open(const struct target *target, const char *path, int flags)
{
	if (!target->root)
		return open(path, flags | O_CLOEXEC);
	AUTO_FD int root = open(target->root, O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };

	return (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

/* Links such as /etc/mtab lead to files that the kernel makes up anew for each reader. */
static bool stat_input(const struct target *target, const char *path, struct stat *info)
{
	AUTO_FD int fd = input_open(target, path, O_PATH);
	struct statfs system;

	return fd >= 0 && fstat(fd, info) == 0 && fstatfs(fd, &system) == 0 &&
	       system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC;
}

static uint64_t checksum(const struct target *target, const char *path)
{
	AUTO_FD int fd = input_open(target, path, O_RDONLY | O_NONBLOCK);
	unsigned char buffer[65536];
	uLong crc = 0;

	for (ssize_t got = 0; (got = read(fd, buffer, sizeof(buffer))) > 0;)
		crc = crc32(crc, buffer, got);
	return crc;
}

/* Other campaigns, such as this one's shards, may lie in a directory that the target lists. */
static void list_entries(const struct target *target, struct input_file *directory)
{
	AUTO_FD int fd = input_open(target, directory->path, O_PATH);
	AUTO(strings_free) struct strings names = { 0 };

	dir_list(fd, ".", &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *path = path_join(directory->path, *name);

		if (target->root || !path_belongs_to_campaign(path))
			strings_add(&directory->entries, *name);
	}
}

static void read_state(const struct target *target, const struct stat *info,
		       struct input_file *file)
{
	if (S_ISREG(info->st_mode)) {
		file->type = INPUT_REGULAR;
		file->executable = info->st_mode & S_IXUSR;
		file->size = info->st_size;
		file->version = file->by_content ? checksum(target, file->path)
						 : timespec_ns(info->st_mtim);
		return;
	}
	file->type = S_ISDIR(info->st_mode) ? INPUT_DIRECTORY : INPUT_SPECIAL;
	if (file->type == INPUT_DIRECTORY && file->use == INPUT_LISTED)
		list_entries(target, file);
}

static bool is_input(const struct target *target, const char *path)
{
	static const char *const virtual[] = { "/proc", "/sys", "/dev", "/stdout", "/stderr" };

	for (size_t i = 0; i < COUNT_OF(virtual); i++)
		if (path_is_under(path, virtual[i]))
			return false;
	VEC_EACH(ignored, &target->ignore)
		if (path_is_under(path, *ignored))
			return false;
	if (any_glob_covers(&target->keep, path))
		return false;
	/* Python rewrites these whenever it runs outside the sandbox. Their sources are looked up.
	 */
	if (strstr(path, "/__pycache__"))
		return false;
	return target->root || !path_belongs_to_campaign(path);
}

void input_state_record(const struct target *target, const struct input_files *used,
			struct input_files *out)
{
	uint64_t looked_up_bytes = 0;

	VEC_EACH(access, &used->list) {
		struct stat info;

		if (!is_input(target, access->path))
			continue;
		struct input_file *file = VEC_ADD(&out->list);

		*file = (struct input_file){ .path = xstrdup(access->path), .use = access->use };
		if (!stat_input(target, file->path, &info))
			continue;
		uint64_t size = S_ISREG(info.st_mode) ? info.st_size : 0;

		if (file->use != INPUT_LOOKED_UP) {
			file->by_content = size <= MAX_READ_FILE;
		} else if (size <= MAX_LOOKED_UP_FILE &&
			   looked_up_bytes + size <= MAX_ALL_LOOKED_UP) {
			file->by_content = true;
			looked_up_bytes += size;
		}
		read_state(target, &info, file);
	}
}

struct input_file input_state_now(const struct target *target, const struct input_file *recorded)
{
	struct input_file now = { recorded->path, recorded->use,
				  .by_content = recorded->by_content };
	struct stat info;

	if (stat_input(target, now.path, &info))
		read_state(target, &info, &now);
	return now;
}

const char *input_state_difference(const struct input_file *before, const struct input_file *now,
				   bool same_host)
{
	bool comparable =
		before->by_content == now->by_content && (before->by_content || same_host);

	if (before->type != now->type)
		return !now->type ? "was removed" : !before->type ? "was added" : "has changed";
	if (before->size != now->size || before->executable != now->executable ||
	    (comparable && before->version != now->version))
		return "has changed";
	return NULL;
}

uint64_t input_modified_ns(const struct target *target, const char *path)
{
	struct stat info;

	return stat_input(target, path, &info) && S_ISREG(info.st_mode) ? timespec_ns(info.st_mtim)
									: 0;
}
