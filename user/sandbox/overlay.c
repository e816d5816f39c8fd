#include "sandbox/overlay.h"

#include "base/file.h"
#include "base/optional.h"
#include "sandbox/copies.h"

#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/*
 * Without attributes, no directory can be renamed into one that has a lower layer, as the top of an
 * overlay has. A layer that is a copy therefore lies one level down.
 */
#define COPY_DIR "/files"

/* The kernel's struct ovl_fb, whose bytes in hexadecimal name an entry of the index. */
struct index_name {
	uint8_t version, magic, length, flags, type, uuid[16], handle[MAX_HANDLE_SZ];
};

static char *part_path(const struct sandbox *sandbox, const struct layer *layer, int uppers,
		       const char *part, const char *below)
{
	return xformat("/proc/self/fd/%d/%s%td%s", uppers, part, layer - sandbox->layers.items,
		       below);
}

static char *upper_files(const struct sandbox *sandbox, const struct layer *layer, int uppers)
{
	return part_path(sandbox, layer, uppers, "upper", layer->is_copy ? COPY_DIR : "");
}

static int mount_on(const struct sandbox *sandbox, const char *directories, bool indexed,
		    const char *point)
{
	/* With xino, files have the same device number as their directories. */
	AUTO_FREE char *options =
		xformat("%s,%s,index=%s,xino=%s%s", directories,
			sandbox->rootless ? "userxattr" : "redirect_dir=on,metacopy=off",
			indexed ? "on" : "off", sandbox->settings.small_inodes ? "off" : "on",
			sandbox->store.path ? ",volatile" : "");

	if (mount("overlay", point, "overlay", 0, options) == 0)
		return 0;
	/* An index is refused where the lower directory is another overlay's upper one. */
	return indexed ? mount_on(sandbox, directories, false, point) : -1;
}

/* The base has the copies. Only the top directory of an overlay never shows the one below it. */
static int prepare_over_base(const struct sandbox *sandbox, const struct layer *layer,
			     struct overlay_homes homes)
{
	AUTO_FREE char *upper = part_path(sandbox, layer, homes.uppers, "upper", "");
	AUTO_FREE char *base = part_path(sandbox, layer, homes.base, "upper", "");
	struct stat info;

	if (stat(base, &info) < 0 || (mkdir(upper, 0700) < 0 && errno != EEXIST) ||
	    (!sandbox->rootless && chown(upper, info.st_uid, info.st_gid) < 0))
		return -1;
	return chmod(upper, info.st_mode & 07777);
}

int overlay_prepare(const struct sandbox *sandbox, const struct layer *layer,
		    struct overlay_homes homes)
{
	static const char *const parts[] = { "work", "upper", "empty" };
	AUTO_FREE char *files = upper_files(sandbox, layer, homes.uppers);

	for (size_t i = 0; i < (layer->is_copy ? COUNT_OF(parts) : 1); i++) {
		AUTO_FREE char *path = part_path(sandbox, layer, homes.uppers, parts[i], "");

		if (mkdir(path, 0755) < 0)
			return -1;
	}
	return homes.base < 0 ? copies_make(sandbox, layer, files)
			      : prepare_over_base(sandbox, layer, homes);
}

int overlay_mount(const struct sandbox *sandbox, const struct layer *layer,
		  struct overlay_homes homes, const char *point)
{
	AUTO_FREE char *upper = part_path(sandbox, layer, homes.uppers, "upper", "");
	AUTO_FREE char *work = part_path(sandbox, layer, homes.uppers, "work", "");
	AUTO_FREE char *empty = part_path(sandbox, layer, homes.uppers, "empty", "");
	AUTO_FREE char *base =
		homes.base < 0 ? NULL : part_path(sandbox, layer, homes.base, "upper", ":");
	/* By descriptor, since a comma or a colon in the name would end the option. */
	AUTO_FD int lower =
		open(layer->is_copy ? empty : layer->source, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *directories = xformat("lowerdir=%s/proc/self/fd/%d,upperdir=%s,workdir=%s",
					      or_empty(base), lower, upper, work);
	AUTO_FREE char *inner = xformat("%s" COPY_DIR, point);

	if (lower < 0 || mount_on(sandbox, directories, layer->indexed, point) < 0)
		return -1;
	return layer->is_copy ? mount(inner, point, NULL, MS_BIND, NULL) : 0;
}

int overlay_open_upper(const struct sandbox *sandbox, const struct layer *layer, int uppers)
{
	AUTO_FREE char *path = upper_files(sandbox, layer, uppers);

	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool overlay_hides_lower(int directory)
{
	static const char *const marks[] = { "trusted.overlay.opaque", "user.overlay.opaque",
					     "trusted.overlay.redirect" };

	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (fgetxattr(directory, marks[i], NULL, 0) > 0)
			return true;
	return false;
}

int overlay_open_index(const struct sandbox *sandbox, const struct layer *layer, int uppers)
{
	AUTO_FREE char *path = part_path(sandbox, layer, uppers, "work", "/index");

	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int overlay_open_origin(const struct layer *layer, const char *entry)
{
	AUTO_FREE struct file_handle *handle = xcalloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
	AUTO_FD int source = open(layer->source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct index_name name = { 0 };
	size_t length = strlen(entry) / 2;

	if (length > sizeof(name) || length <= offsetof(struct index_name, handle))
		return -1;
	for (size_t i = 0; i < length; i++)
		((uint8_t *)&name)[i] = (uint8_t)strtoul(
			(char[]){ entry[2 * i], entry[2 * i + 1], '\0' }, NULL, 16);
	handle->handle_type = name.type;
	handle->handle_bytes = length - offsetof(struct index_name, handle);
	memcpy(handle->f_handle, name.handle, handle->handle_bytes);
	return open_by_handle_at(source, handle, O_PATH | O_CLOEXEC);
}
