#include "sandbox/copies.h"

#include "base/file.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/tree.h"

#include <linux/limits.h>
#include <sys/xattr.h>
#include <unistd.h>

struct made_dir {
	char *path;
	struct timespec times[2];
};

struct copying {
	const struct sandbox *sandbox;
	const struct layer *layer;
	const char *upper;
	struct map first_names;	   /* of the copies of files that have several */
	VEC(struct made_dir) dirs; /* whose times are set last */
};

static char *copy_path(const struct copying *copying, const char *source)
{
	return xformat("%s/%s", copying->upper, source + strlen(copying->layer->source));
}

static void copy_xattrs(int from, int to)
{
	char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t length = flistxattr(from, names, sizeof(names));

	for (const char *name = names; length > 0 && name < names + length;
	     name += strlen(name) + 1) {
		ssize_t size = fgetxattr(from, name, value, sizeof(value));

		if (size >= 0)
			fsetxattr(to, name, value, size, 0);
	}
}

static int copy_file(const char *source, const struct stat *info, const char *copy)
{
	AUTO_FD int in = open(source, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	AUTO_FD int out = in < 0 ? -1 : open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (out < 0)
		return -1;
	copy_xattrs(in, out);
	return fd_copy_range(in, 0, out, 0, info->st_size);
}

static int make_node(const char *source, const struct stat *info, const char *copy)
{
	if (S_ISDIR(info->st_mode))
		return mkdir(copy, 0700);
	if (S_ISREG(info->st_mode))
		return copy_file(source, info, copy);
	AUTO_FREE char *target = path_read_link(AT_FDCWD, source);

	return target ? symlink(target, copy) : mknod(copy, info->st_mode, info->st_rdev);
}

/* Its directory has been copied. Without root, the copy belongs to the user and their own group. */
static int copy_one(struct copying *copying, const char *source, const struct stat *info)
{
	AUTO_FREE char *copy = copy_path(copying, source);
	const char *first = map_get(&copying->first_names, hard_links_key(info));

	if (first ? link(first, copy) < 0 : make_node(source, info, copy) < 0)
		return errno == EEXIST ? 0 : -1;
	if ((!copying->sandbox->rootless && lchown(copy, info->st_uid, info->st_gid) < 0) ||
	    (!S_ISLNK(info->st_mode) && chmod(copy, info->st_mode & 07777) < 0))
		return -1;
	if (S_ISDIR(info->st_mode)) {
		*VEC_ADD(&copying->dirs) =
			(struct made_dir){ TAKE(copy), { info->st_atim, info->st_mtim } };
		return 0;
	}
	if (!first && info->st_nlink > 1)
		map_put(&copying->first_names, hard_links_key(info), xstrdup(copy));
	return utimensat(AT_FDCWD, copy, (struct timespec[]){ info->st_atim, info->st_mtim },
			 AT_SYMLINK_NOFOLLOW);
}

/* With the directories that lead to it. One that has left the machine is no error. */
static int copy_entry(struct copying *copying, const char *source)
{
	AUTO_FREE char *parent = path_join(source, "..");
	bool is_top = strcmp(source, copying->layer->source) == 0;
	struct stat info;

	if ((is_top ? stat(source, &info) : lstat(source, &info)) < 0)
		return is_top ? -1 : 0;
	if (!is_top && copy_entry(copying, parent) < 0)
		return -1;
	return copy_one(copying, source, &info);
}

static int copy_tree(struct copying *copying, const char *top)
{
	AUTO_FREE char *copy = copy_path(copying, top);
	AUTO(tree_close) FTS *tree = copy_entry(copying, top) < 0 ? NULL : tree_open(top);

	if (!tree)
		return -1;
	for (FTSENT *entry = NULL; (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_DP || entry->fts_info == FTS_NS)
			continue;
		if (copy_one(copying, entry->fts_path, entry->fts_statp) < 0 && errno != ENOENT)
			return -1;
		if (strcmp(entry->fts_path, or_empty(copying->sandbox->settings.hidden)) == 0)
			fts_set(tree, entry, FTS_SKIP);
	}
	/* A directory that hides the machine's is one that the overlay can rename. */
	if (!copying->layer->is_copy)
		lsetxattr(copy, "user.overlay.opaque", "y", 1, 0);
	return 0;
}

static void copying_finish(struct copying *copying)
{
	int code = errno;

	VEC_EACH(dir, &copying->dirs) {
		utimensat(AT_FDCWD, dir->path, dir->times, 0);
		free(dir->path);
	}
	VEC_FREE(&copying->dirs);
	map_free(&copying->first_names, free);
	errno = code;
}

int copies_make(const struct sandbox *sandbox, const struct layer *layer, const char *upper)
{
	AUTO(copying_finish) struct copying copying = { sandbox, layer, .upper = upper };

	if (copy_entry(&copying, layer->source) < 0)
		return -1;
	VEC_EACH(top, &layer->copied_trees)
		if (copy_tree(&copying, *top) < 0)
			return -1;
	VEC_EACH(source, &layer->copied_entries)
		if (copy_entry(&copying, *source) < 0)
			return -1;
	return 0;
}
