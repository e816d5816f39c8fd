#include "sandbox/keep.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"
#include "sandbox/extract.h"

#include <sys/stat.h>

static int save(const struct artifact *file, const char *path, struct error *err)
{
	AUTO_FREE char *parent = path_join(path, "..");

	if (dir_make(parent, err) < 0)
		return -1;
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			      (file->mode & 0666) | S_IRUSR | S_IWUSR);

	if (fd < 0 || fd_write_all(fd, file->content.bytes, file->content.length) < 0)
		return error_sys(err, "--keep: cannot write %s", path);
	return 0;
}

int keep_files(struct fs_diff diff, const char *destination, struct error *err)
{
	AUTO(file_set_free) struct file_set files = { 0 };
	bool left_out = false;

	diff.only_kept_bytes = (size_t)KEEP_MAX_MIB << 20;
	fs_diff_collect(&diff, &files);
	tree_remove(destination);
	VEC_EACH(file, &files.list) {
		AUTO_FREE char *path =
			extract_path(diff.sandbox->settings.directory, destination, file->name);
		bool whole = file->size == file->content.length;

		if (!S_ISREG(file->mode))
			continue;
		left_out |= !whole;
		if (whole && save(file, path, err) < 0)
			return -1;
	}
	return left_out || files.incomplete;
}
