#include "sandbox/fs_diff.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEP_OF_ONE ((size_t)4 << 20) /* bytes of content; beyond, a file is known by its hash */
#define KEEP_OF_ALL ((size_t)32 << 20)
#define MAX_HASHED ((uint64_t)4 << 30) /* a sparse file can claim any size */
#define MAX_FILES 100000
#define DEEPEST 128

struct walk {
	const struct layer *layer;
	const struct strings *ignore;
	struct run_result *out;
	size_t kept;
};

void fs_diff_read_file(int directory, const char *name, size_t keep, struct artifact *out)
{
	AUTO_FD int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char buffer[65536];

	out->hash = HASH_START;
	for (ssize_t got = 0;
	     out->size < MAX_HASHED && (got = read(fd, buffer, sizeof(buffer))) > 0;) {
		text_append(&out->content, buffer, MIN((size_t)got, keep - out->content.length));
		out->hash = hash_bytes(out->hash, buffer, got);
		out->size += got;
	}
}

static void read_entry(int directory, const char *name, const struct stat *info, size_t keep,
		       struct artifact *out)
{
	bool is_whiteout = S_ISCHR(info->st_mode) && info->st_rdev == 0;

	out->mode = is_whiteout ? 0 : info->st_mode;
	if (S_ISREG(info->st_mode)) {
		fs_diff_read_file(directory, name, keep, out);
	} else if (S_ISLNK(info->st_mode)) {
		AUTO_FREE char *target = path_read_link(directory, name);

		text_add(&out->content, target ? target : "");
		out->size = out->content.length;
		out->hash = hash_string(HASH_START, out->content.bytes);
	}
}

/* Opening a file for writing copies it up, whether or not anything is then written. */
static bool is_unchanged(const char *lower, const struct stat *upper, struct artifact *changed)
{
	AUTO(artifact_free) struct artifact before = { 0 };
	struct stat info;

	changed->existed = lstat(lower, &info) == 0;
	if (!changed->existed || info.st_mode != upper->st_mode)
		return false;
	if (S_ISREG(info.st_mode) && info.st_size != upper->st_size)
		return false;
	read_entry(AT_FDCWD, lower, &info, 0, &before);
	return before.hash == changed->hash;
}

/* A cache that is not written changes no result. */
static bool is_ignored(const struct walk *walk, const char *path)
{
	VEC_EACH(ignored, walk->ignore)
		if (path_is_under(path, *ignored))
			return true;
	return has_suffix(path, "/__pycache__") || has_suffix(path, "/.cache");
}

static void visit(struct walk *walk, int parent, const char *name, const char *below, int depth)
{
	AUTO_FD int directory =
		openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO(strings_free) struct strings names = { 0 };

	if (directory < 0 || depth > DEEPEST || dir_list(directory, ".", &names) < 0)
		return;
	VEC_EACH(entry, &names) {
		AUTO_FREE char *relative = xformat("%s/%s", below, *entry);
		AUTO_FREE char *lower = path_join(walk->layer->source, relative);
		AUTO(artifact_free)
		struct artifact file = { .name = path_join(walk->layer->point, relative) };
		struct stat info;

		if (walk->out->files.count >= MAX_FILES || is_ignored(walk, file.name) ||
		    fstatat(directory, *entry, &info, AT_SYMLINK_NOFOLLOW) < 0)
			continue;
		read_entry(directory, *entry, &info, MIN(KEEP_OF_ONE, KEEP_OF_ALL - walk->kept),
			   &file);
		if (!is_unchanged(lower, &info, &file)) {
			walk->kept = MIN(KEEP_OF_ALL, walk->kept + file.content.length);
			*VEC_ADD(&walk->out->files) = file;
			file = (struct artifact){ 0 };
		}
		if (S_ISDIR(info.st_mode))
			visit(walk, directory, *entry, relative, depth + 1);
	}
}

static int compare_artifacts(const void *a, const void *b)
{
	return strcmp(((const struct artifact *)a)->name, ((const struct artifact *)b)->name);
}

void fs_diff_collect(const struct sandbox *sandbox, int scratch, const struct strings *ignore,
		     struct run_result *out)
{
	struct walk walk = { .ignore = ignore, .out = out };

	VEC_EACH(layer, &sandbox->layers) {
		AUTO_FREE char *upper = xformat("upper%td", layer - sandbox->layers.items);

		walk.layer = layer;
		if (layer->writable)
			visit(&walk, scratch, upper, ".", 0);
	}
	VEC_SORT(&out->files, compare_artifacts);
}
