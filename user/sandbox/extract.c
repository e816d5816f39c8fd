#include "sandbox/extract.h"

#include "base/file.h"
#include "base/path.h"
#include "base/tree.h"

#include <sys/stat.h>
#include <unistd.h>

struct extraction {
	const struct sandbox_settings *settings;
	const char *destination;
	char *view; /* the sandbox's root directory, as a prefix of paths */
};

char *extract_path(const char *directory, const char *destination, const char *name)
{
	return path_is_under(name, directory)
		       ? xformat("%s/%s", destination, name + strlen(directory))
		       : xformat("%s/" EXTRACT_OUTSIDE "%s", destination, name);
}

int extract_check(const char *destination, struct error *err)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (dir_list(AT_FDCWD, destination, &names) < 0 && errno != ENOENT)
		return error_sys(err, "--extract %s", destination);
	if (!names.count)
		return 0;
	error_fill(err, ENOTEMPTY, "--extract %s: the directory is not empty", destination);
	return error_hint(err, "give a new or an empty directory");
}

static int copy_content(const char *from, const struct stat *info, const char *to)
{
	AUTO_FD int in = open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	AUTO_FD int out =
		in < 0 ? -1
		       : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, info->st_mode & 0777);

	if (out < 0 || fd_copy_range(in, 0, out, 0, info->st_size) < 0)
		return -1;
	return futimens(out, (struct timespec[]){ info->st_atim, info->st_mtim });
}

/* `name` is the file's path in the sandbox. Sockets, pipes and devices are left out. */
static int copy_entry(const struct extraction *extraction, const char *name, struct error *err)
{
	const char *directory = extraction->settings->directory;
	AUTO_FREE char *from = xformat("%s%s", extraction->view, name);
	AUTO_FREE char *to = extract_path(directory, extraction->destination, name);
	AUTO_FREE char *parent = path_join(to, "..");
	AUTO_FREE char *link = path_read_link(AT_FDCWD, from);
	struct stat info;

	if (lstat(from, &info) < 0)
		return 0;
	if (dir_make(S_ISDIR(info.st_mode) ? to : parent, err) < 0)
		return -1;
	if ((link && symlink(link, to) < 0) ||
	    (S_ISREG(info.st_mode) && copy_content(from, &info, to) < 0))
		return error_sys(err, "--extract: cannot copy %s", name);
	return 0;
}

static int cannot_list(const char *name, struct error *err)
{
	error_fill_errno(err, "--extract: cannot read %s", name);
	return error_hint(err, "make it readable, or replay with sudo");
}

/* Returns 0 if the working directory holds more than a run may write, and else 1. */
static int list_directory(const struct extraction *extraction, struct strings *names,
			  struct error *err)
{
	const struct sandbox_settings *settings = extraction->settings;
	AUTO_FREE char *top = xformat("%s%s/.", extraction->view, settings->directory);
	AUTO(tree_close) FTS *tree = tree_open(top);
	uint64_t size = 0;

	for (FTSENT *entry = NULL; tree && size <= settings->disk && (entry = fts_read(tree));) {
		AUTO_FREE char *name = path_join("/", entry->fts_path + strlen(extraction->view));

		if (strcmp(name, extraction->destination) == 0 ||
		    strcmp(name, or_empty(settings->hidden)) == 0) {
			fts_set(tree, entry, FTS_SKIP);
			continue;
		}
		errno = entry->fts_errno;
		if (errno || tree_check_listing(tree, entry, err) < 0)
			return cannot_list(name, err);
		if (entry->fts_info != FTS_DP)
			strings_take(names, TAKE(name));
		size += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
	}
	return tree ? size <= settings->disk : cannot_list(settings->directory, err);
}

int extract_files(const struct sandbox *sandbox, int root, const struct file_set *changed,
		  const char *destination, struct error *err)
{
	AUTO_FREE char *view = xformat("/proc/self/fd/%d", root);
	const struct extraction extraction = { &sandbox->settings, destination, view };
	AUTO(strings_free) struct strings names = { 0 };
	int whole = list_directory(&extraction, &names, err);

	if (whole < 0)
		return -1;
	if (!whole)
		strings_free(&names);
	VEC_EACH(file, &changed->list)
		if (file->mode &&
		    !(whole && path_is_under(file->name, sandbox->settings.directory)))
			strings_add(&names, file->name);
	if (dir_make(destination, err) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (copy_entry(&extraction, *name, err) < 0)
			return -1;
	return !whole;
}
