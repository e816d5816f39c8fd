#include "base/tree.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/stat.h>

FTS *tree_open(const char *path)
{
	return fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
			NULL);
}

void tree_close(FTS **tree)
{
	int code = errno;

	if (*tree)
		fts_close(TAKE(*tree));
	errno = code;
}

int tree_check_listing(FTS *tree, const FTSENT *entry, struct error *err)
{
	if (entry->fts_info != FTS_D)
		return 0;
	errno = 0;
	fts_children(tree, 0);
	return errno ? error_sys(err, "cannot list %s", entry->fts_path) : 0;
}

void tree_remove(const char *path)
{
	AUTO(tree_close) FTS *tree = tree_open(path);

	for (const FTSENT *entry = NULL; tree && (entry = fts_read(tree));)
		if (entry->fts_info != FTS_D)
			remove(entry->fts_path);
}

static int copy_file(const FTSENT *entry, const char *to)
{
	const struct stat *info = entry->fts_statp;
	AUTO_FD int in = open(entry->fts_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FD int out =
		in < 0 ? -1
		       : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, info->st_mode & 0666);

	if (out < 0)
		return errno == EEXIST ? 0 : -1;
	return fd_copy_range(in, 0, out, 0, info->st_size);
}

int tree_copy(const char *from, const char *to, struct error *err)
{
	AUTO(tree_close) FTS *tree = tree_open(from);

	for (const FTSENT *entry = NULL; tree && (entry = fts_read(tree));) {
		AUTO_FREE char *copy = xformat("%s/%s", to, entry->fts_path + strlen(from));

		if (entry->fts_errno) {
			errno = entry->fts_errno;
			return error_sys(err, "cannot copy %s", entry->fts_path);
		}
		if (tree_check_listing(tree, entry, err) < 0)
			return -1;
		if (entry->fts_info == FTS_D && dir_make(copy, err) < 0)
			return -1;
		if (entry->fts_info == FTS_F && copy_file(entry, copy) < 0)
			return error_sys(err, "cannot copy %s", entry->fts_path);
	}
	return errno ? error_sys(err, "cannot copy %s", from) : 0;
}
