#include "throttle/disks.h"

#include "base/file.h"
#include "base/mounts.h"
#include "base/path.h"

#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define ALL_DISKS "/sys/block"

size_t disks_add(struct disks *disks, dev_t disk)
{
	VEC_EACH(known, &disks->list)
		if (*known == disk)
			return known - disks->list.items;
	*VEC_ADD(&disks->list) = disk;
	return disks->list.count - 1;
}

void disks_free(struct disks *disks)
{
	VEC_FREE(&disks->list);
}

/* `device` is the directory of a disk or a partition in /sys. False if it has no medium. */
static bool add_device(const char *device, struct disks *out)
{
	AUTO_FD int directory = open(device, O_PATH | O_CLOEXEC);
	AUTO(text_free) struct text size = { 0 };
	AUTO(text_free) struct text number = { 0 };
	bool is_partition = faccessat(directory, "partition", F_OK, 0) == 0;
	unsigned major = 0, minor = 0;

	if (file_read_at(directory, "size", &size) < 0 || after_prefix(text_string(&size), "0") ||
	    file_read_at(directory, is_partition ? "../dev" : "dev", &number) < 0 ||
	    sscanf(text_string(&number), "%u:%u", &major, &minor) != 2)
		return false;
	disks_add(out, makedev(major, minor));
	return true;
}

static int add_all(struct disks *out, struct error *err)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (dir_list(AT_FDCWD, ALL_DISKS, &names) < 0)
		return error_sys(err, "cannot list " ALL_DISKS);
	VEC_EACH(name, &names) {
		AUTO_FREE char *device = path_join(ALL_DISKS, *name);

		add_device(device, out);
	}
	return out->list.count ? 0 : error_code(err, ENODEV, "this machine has no disk");
}

/* A file that does not exist yet will be on the disk of its directory. */
static int stat_nearest(const struct attach_target *target, const char *path, struct stat *out)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = target->root ? RESOLVE_IN_ROOT : 0 };
	AUTO_FD int fd = (int)syscall(SYS_openat2, target->root ? target->root_fd : AT_FDCWD, path,
				      &how, sizeof(how));

	if (fd >= 0)
		return fstat(fd, out);
	if (errno != ENOENT || strcmp(path, "/") == 0)
		return -1;

	AUTO_FREE char *parent = path_join(path, "..");

	return stat_nearest(target, parent, out);
}

/* An overlay has no device, and writes to its upper directory. */
static int stat_upper_directory(const struct attach_target *target, const char *path,
				struct stat *out)
{
	AUTO(mounts_free) struct mounts mounts = { 0 };
	AUTO_FREE char *process =
		target->root ? xformat("/proc/%d", target->pid) : xstrdup("/proc/self");
	const struct mount_entry *deepest = NULL;

	if (mounts_read_of(process, &mounts, &(struct error){ 0 }) < 0)
		return -1;
	VEC_EACH(mount, &mounts.entries)
		if (path_is_under(path, mount->point) &&
		    (!deepest || strlen(mount->point) >= strlen(deepest->point)))
			deepest = mount;

	const char *option = deepest ? strstr(deepest->options, ",upperdir=") : NULL;

	if (!option)
		return -1;
	option += strlen(",upperdir=");

	AUTO_FREE char *upper = xstrndup(option, strcspn(option, ","));

	return stat(upper, out);
}

static bool add_number(dev_t number, struct disks *out)
{
	AUTO_FREE char *device = xformat("/sys/dev/block/%u:%u", major(number), minor(number));

	return add_device(device, out);
}

static int add_path(const struct attach_target *target, const char *path, struct disks *out,
		    struct error *err)
{
	struct stat info;

	if (stat_nearest(target, path, &info) < 0)
		return error_sys(err, "%s", path);
	if (add_number(S_ISBLK(info.st_mode) ? info.st_rdev : info.st_dev, out) ||
	    (stat_upper_directory(target, path, &info) == 0 && add_number(info.st_dev, out)))
		return 0;
	error_fill(err, ENODEV, "%s is on no single block device, as with tmpfs, NFS or Btrfs",
		   path);
	return error_hint(err, "use disk-slow:delay=T, or leave out -P to limit every disk");
}

int disks_of_rule(const struct rule *rule, const struct attach_target *target, struct disks *out,
		  struct error *err)
{
	if (rule->except.count || rule->except_globs.count || rule->path_globs.count) {
		error_fill(err, EINVAL,
			   "an I/O limit is for whole disks, so it takes neither --except nor a "
			   "pattern");
		return error_hint(err,
				  "name a directory on the disk with -P, or use disk-slow:delay=T");
	}
	VEC_EACH(path, &rule->paths)
		if (add_path(target, *path, out, err) < 0)
			return -1;
	return rule->paths.count ? 0 : add_all(out, err);
}
