#include "image/layer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/root_path.h"
#include "base/tree.h"
#include "image/tar_file.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define WHITEOUT ".wh."
#define OPAQUE WHITEOUT WHITEOUT ".opq"

struct unpacking {
	struct tar_file tar;
	const char *root;
	bool is_layer;
	uint64_t max_size;
	struct map added; /* the paths of this layer and their parents, which its whiteouts spare */
};

static void unpacking_free(struct unpacking *state)
{
	tar_file_close(&state->tar);
	map_free(&state->added, NULL);
}

static bool is_directory(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static int make_parents(const char *path, struct error *err)
{
	if (is_directory(path))
		return 0;

	mode_t mask = umask(022);
	int result = dir_make(path, err);

	umask(mask);
	return result;
}

int layer_make_directory(const char *root, const char *name, struct error *err)
{
	AUTO_FREE char *path = root_path(root, name);

	return path ? make_parents(path, err) : error_sys(err, "%s", name);
}

/* Where an entry belongs. A symlink at its last part is not followed. */
static char *locate(const struct unpacking *state, const char *name, struct error *err)
{
	/* A name that climbs above the top loses this first part. */
	AUTO_FREE char *marked = path_join("/\n", name + strspn(name, "/"));

	if (!path_is_under(marked, "/\n")) {
		error_fill(err, EILSEQ, "the name %s leads out of the image", name);
		return NULL;
	}
	AUTO_FREE char *clean = path_join("/", name);
	AUTO_FREE char *parent = path_join(clean, "..");
	AUTO_FREE char *real = root_path(state->root, parent);

	if (!real)
		error_fill_errno(err, "%s", parent);
	return real ? path_join(real, path_last(clean)) : NULL;
}

static void note_added(struct unpacking *state, const char *path)
{
	size_t top = strlen(state->root);

	for (size_t length = strlen(path); length > top; length--)
		if (path[length] == '/' || !path[length])
			map_put(&state->added, hash_bytes(HASH_START, path, length), state);
}

static void remove_lower(const struct unpacking *state, const char *path);

static void remove_lower_within(const struct unpacking *state, const char *directory)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (is_directory(directory))
		dir_list(AT_FDCWD, directory, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *path = path_join(directory, *name);

		remove_lower(state, path);
	}
}

/* A whiteout may come after the entries that replace what it removes. */
static void remove_lower(const struct unpacking *state, const char *path)
{
	if (map_get(&state->added, hash_bytes(HASH_START, path, strlen(path))))
		remove_lower_within(state, path);
	else
		tree_remove(path);
}

static int apply_whiteout(const struct unpacking *state, const char *directory, const char *name,
			  struct error *err)
{
	const char *hidden = name + strlen(WHITEOUT);
	AUTO_FREE char *path = path_join(directory, hidden);

	if (!*hidden || strcmp(hidden, ".") == 0 || strcmp(hidden, "..") == 0)
		return error_code(err, EILSEQ, "it is a whiteout of no file");
	if (strcmp(name, OPAQUE) == 0)
		remove_lower_within(state, directory);
	else
		remove_lower(state, path);
	return 0;
}

static int write_file(struct unpacking *state, struct archive_entry *entry, const char *path,
		      struct error *err)
{
	AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_sys(err, "cannot create it");
	if (tar_file_copy(&state->tar, fd, err) < 0)
		return -1;
	/* A sparse file may end in a hole. */
	return ftruncate(fd, archive_entry_size(entry)) < 0 ? error_sys(err, "cannot write it") : 0;
}

/* Of the extended attributes, only a program's capabilities change how it runs. */
static void set_capabilities(struct archive_entry *entry, const char *path)
{
	const char *name = NULL;
	const void *value = NULL;
	size_t size = 0;

	archive_entry_xattr_reset(entry);
	while (archive_entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK)
		if (strcmp(name, "security.capability") == 0)
			lsetxattr(path, name, value, size, 0);
}

static int set_attributes(const struct unpacking *state, struct archive_entry *entry,
			  const char *path, struct error *err)
{
	struct timespec time = { archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) };
	mode_t type = archive_entry_filetype(entry), mode = archive_entry_perm(entry);
	bool keeps_owners = state->is_layer && geteuid() == 0;

	if (!keeps_owners)
		mode = (mode & ~(S_ISUID | S_ISGID)) | (S_ISDIR(type) ? 0700 : 0600);
	if (keeps_owners && lchown(path, archive_entry_uid(entry), archive_entry_gid(entry)) < 0)
		return error_sys(err, "cannot give it its owner");
	if (!S_ISLNK(type) && chmod(path, mode) < 0)
		return error_sys(err, "cannot give it its mode");
	if (keeps_owners && S_ISREG(type))
		set_capabilities(entry, path);
	utimensat(AT_FDCWD, path, (struct timespec[]){ time, time }, AT_SYMLINK_NOFOLLOW);
	return 0;
}

static int add_hard_link(const struct unpacking *state, const char *name, const char *path,
			 struct error *err)
{
	AUTO_FREE char *original = locate(state, name, err);

	if (!original)
		return -1;
	if (strcmp(original, path) == 0)
		return 0;
	/* Before the name's removal, which would change where `original` leads if it lay below. */
	if (path_is_under(original, path))
		return error_code(err, EILSEQ, "it is a hard link to a file within itself");
	tree_remove(path);
	if (link(original, path) == 0 || (errno == ENOENT && state->max_size < UINT64_MAX))
		return 0;
	return error_sys(err, "cannot link it to %s", name);
}

static int add_entry(struct unpacking *state, struct archive_entry *entry, const char *path,
		     struct error *err)
{
	mode_t type = archive_entry_filetype(entry);

	if (archive_entry_hardlink(entry))
		return add_hard_link(state, archive_entry_hardlink(entry), path, err);
	if (!S_ISDIR(type) || !is_directory(path))
		tree_remove(path);
	/* The sandbox has a /dev of its own. */
	if (!S_ISREG(type) && !S_ISDIR(type) && !S_ISLNK(type) &&
	    !(S_ISFIFO(type) && state->is_layer))
		return 0;
	if (S_ISREG(type) && write_file(state, entry, path, err) < 0)
		return -1;
	if ((S_ISDIR(type) && !is_directory(path) && mkdir(path, 0700) < 0) ||
	    (S_ISLNK(type) && symlink(or_empty(archive_entry_symlink(entry)), path) < 0) ||
	    (S_ISFIFO(type) && mkfifo(path, 0600) < 0))
		return error_sys(err, "cannot create it");
	return set_attributes(state, entry, path, err);
}

static int take_entry(struct unpacking *state, struct archive_entry *entry, const char *path,
		      struct error *err)
{
	AUTO_FREE char *directory = path_join(path, "..");

	if (strcmp(path, state->root) == 0)
		return S_ISDIR(archive_entry_filetype(entry))
			       ? set_attributes(state, entry, path, err)
			       : error_code(err, EILSEQ, "the top of an image must be a directory");
	if (state->is_layer && after_prefix(path_last(path), WHITEOUT))
		return apply_whiteout(state, directory, path_last(path), err);
	if ((uint64_t)archive_entry_size(entry) > state->max_size)
		return 0;
	note_added(state, path);
	return make_parents(directory, err) < 0 ? -1 : add_entry(state, entry, path, err);
}

static int take_entries(struct unpacking *state, const char *file, struct error *err)
{
	struct archive_entry *entry = NULL;
	int more = tar_file_open(&state->tar, file, state->is_layer, err);

	while (more >= 0 && (more = tar_file_next(&state->tar, &entry, err)) > 0) {
		const char *name = or_empty(archive_entry_pathname(entry));
		AUTO_FREE char *path = locate(state, name, err);

		if (!path)
			return -1;
		if (take_entry(state, entry, path, err) < 0)
			return error_wrap(err, "%s", name);
	}
	return more;
}

int layer_apply(const char *path, const char *digest, const char *root, struct error *err)
{
	AUTO(unpacking_free)
	struct unpacking state = { .root = root, .is_layer = true, .max_size = UINT64_MAX };
	AUTO_FREE char *found = NULL;

	if (take_entries(&state, path, err) < 0 || tar_file_digest(&state.tar, &found, err) < 0)
		return -1;
	if (strcmp(found, digest) == 0)
		return 0;
	return error_code(err, EILSEQ, "its digest is %s, where the image's configuration has %s",
			  found, digest);
}

int layer_unpack_archive(const char *path, uint64_t max_size, const char *root, struct error *err)
{
	AUTO(unpacking_free) struct unpacking state = { .root = root, .max_size = max_size };

	return take_entries(&state, path, err);
}
