#include "sandbox/rootfs.h"

#include "base/file.h"
#include "base/path.h"
#include "sandbox/overlay.h"

#include <inttypes.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NEW_ROOT "root"

int rootfs_make_scratch(uint64_t size)
{
	AUTO_FD int context = fsopen("tmpfs", FSOPEN_CLOEXEC);
	AUTO_FREE char *bytes = xformat("%" PRIu64, size);

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "size", bytes, 0) < 0 ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

static int bind_read_only(const char *source, const char *point, bool recursive)
{
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };
	unsigned reach = recursive ? AT_RECURSIVE : 0;
	AUTO_FD int tree = open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | reach);

	/* Read-only before it is attached, so that no failure can leave it writable. */
	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | reach, &read_only, sizeof(read_only)) < 0)
		return -1;
	return move_mount(tree, "", AT_FDCWD, point, MOVE_MOUNT_F_EMPTY_PATH);
}

static int mount_layer(const struct sandbox *sandbox, const struct layer *layer,
		       struct overlay_homes homes, struct error *err)
{
	AUTO_FREE char *point = xformat(NEW_ROOT "%s", layer->point);

	if (!path_is_on_disk(layer->point) && dir_make(point, err) < 0)
		return -1;
	bool prepared = layer->writable && overlay_prepare(sandbox, layer, homes) == 0;

	if (!prepared && (layer->copied_trees.count || layer->copied_entries.count))
		return error_sys(err, "cannot copy files of %s into the sandbox", layer->source);
	if (prepared && overlay_mount(sandbox, layer, homes, point) == 0)
		return 0;
	if (layer->writable && !layer->optional) {
		error_fill_errno(err, "cannot put an overlay on %s", layer->source);
		return error_hint(err, "%s",
				  sandbox->rootless ? "without root that needs Linux 5.12 and a "
						      "directory with no mount under it; try sudo"
						    : "the kernel needs overlayfs");
	}
	if (bind_read_only(layer->source, point, sandbox->rootless) < 0 && !layer->optional)
		return error_sys(err, "cannot show %s in the sandbox", layer->source);
	return 0;
}

static int make_point(const char *path)
{
	return mkdir(path, 0755) < 0 && errno != EEXIST ? -1 : 0;
}

static int mount_dev(void)
{
	static const char *const devices[] = { "null", "zero", "full", "random", "urandom", "tty" };
	static const char *const links[][2] = {
		{ "/proc/self/fd", "dev/fd" },	     { "/proc/self/fd/0", "dev/stdin" },
		{ "/proc/self/fd/1", "dev/stdout" }, { "/proc/self/fd/2", "dev/stderr" },
		{ "pts/ptmx", "dev/ptmx" },
	};

	if (make_point("dev") < 0 || make_point("dev/pts") < 0 || mkdir("dev/shm", 01777) < 0 ||
	    make_point(NEW_ROOT "/dev") < 0 ||
	    mount("dev", NEW_ROOT "/dev", NULL, MS_BIND, NULL) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(links); i++)
		if (symlink(links[i][0], links[i][1]) < 0)
			return -1;
	for (size_t i = 0; i < COUNT_OF(devices); i++) {
		AUTO_FREE char *point = xformat(NEW_ROOT "/dev/%s", devices[i]);

		/* A device can still be written on a read-only mount; its mode and owner cannot. */
		if (mknod(point, S_IFREG | 0666, 0) < 0 ||
		    bind_read_only(point + strlen(NEW_ROOT), point, false) < 0)
			return -1;
	}
	return mount("devpts", NEW_ROOT "/dev/pts", "devpts", 0, "newinstance,ptmxmode=0666");
}

static int mount_kernel_views(const struct sandbox *sandbox, struct error *err)
{
	if (mount_dev() < 0)
		return error_sys(err, "cannot make the sandbox's /dev");
	if (make_point(NEW_ROOT "/proc") < 0 ||
	    mount("proc", NEW_ROOT "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0) {
		error_fill_errno(err, "cannot mount the sandbox's /proc");
		return error_hint(err, "a container that hides parts of /proc needs --privileged");
	}
	if (!sandbox->rootless &&
	    bind_read_only(NEW_ROOT "/proc/sys", NEW_ROOT "/proc/sys", false) < 0)
		return error_sys(err, "cannot protect /proc/sys");
	/* A root that is bound whole has it already. */
	if (sandbox->layers.items[0].writable && make_point(NEW_ROOT "/sys") == 0)
		bind_read_only("/sys", NEW_ROOT "/sys", sandbox->rootless);
	return 0;
}

static int build(const struct sandbox *sandbox, int base, struct error *err)
{
	const char *hidden = sandbox->settings.root ? NULL : sandbox->settings.hidden;
	AUTO_FD int uppers =
		open(sandbox->store.run ? sandbox->store.run : ".", O_PATH | O_CLOEXEC);
	const struct overlay_homes homes = { sandbox->base == BASE_IN_MAKING ? base : uppers,
					     sandbox->base == BASE_MADE ? base : -1 };

	if (uppers < 0 || make_point(NEW_ROOT) < 0)
		return error_sys(err, "cannot make the sandbox's root");
	VEC_EACH(layer, &sandbox->layers)
		if (mount_layer(sandbox, layer, homes, err) < 0 ||
		    (layer == sandbox->layers.items && mount_kernel_views(sandbox, err) < 0))
			return -1;
	if (hidden && make_point("empty") == 0) {
		AUTO_FREE char *point = xformat(NEW_ROOT "%s", hidden);

		bind_read_only("empty", point, false);
	}
	return 0;
}

int rootfs_enter(const struct sandbox *sandbox, int scratch, struct error *err)
{
	const char *directory = sandbox->settings.directory;
	/* Before the scratch directory covers it. */
	AUTO_FD int base = sandbox->base ? open(sandbox->base_path, O_PATH | O_CLOEXEC) : -1;
	mode_t mask = umask(0);

	if (sandbox->base && base < 0)
		return error_sys(err, "cannot open the saved files of the sandbox");
	if (move_mount(scratch, "", AT_FDCWD, ROOTFS_STAGING_DIR, MOVE_MOUNT_F_EMPTY_PATH) < 0 ||
	    fchdir(scratch) < 0)
		return error_sys(err, "cannot mount the sandbox's tmpfs on " ROOTFS_STAGING_DIR);
	if (build(sandbox, base, err) < 0)
		return -1;
	if (chdir(NEW_ROOT) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0)
		return error_sys(err, "cannot move into the sandbox's root");
	umask(mask);
	if (chdir(directory) < 0 && (dir_make(directory, err) < 0 || chdir(directory) < 0))
		return error_sys(err, "cannot enter %s in the sandbox", directory);
	return setenv("PWD", directory, true);
}
