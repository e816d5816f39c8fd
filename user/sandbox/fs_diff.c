#include "sandbox/fs_diff.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/path.h"
#include "model/path_glob.h"
#include "sandbox/layers.h"
#include "sandbox/overlay.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEEP_OF_ONE ((size_t)4 << 20) /* bytes of content; beyond, a file is known by its hash */
#define KEEP_OF_ALL ((size_t)32 << 20)
#define MAX_HASHED ((uint64_t)4 << 30) /* a sparse file can claim any size */
#define DEEPEST 128

/* A file before the run. Its hash is read only if some file has its size, or may begin with it. */
struct old_file {
	mode_t mode; /* 0 if there was none */
	uint64_t size;
	const struct artifact *in_base; /* or else it is the machine's, at `lower` */
	char *lower;
};

struct walk {
	const struct fs_diff *diff;
	const struct layer *layer;
	struct file_set *out;
	VEC(struct old_file) old; /* of each file in `out` */
	struct map seen;	  /* the artifacts of the base that the walk has met */
	struct map visited;	  /* the hashes of the names that it has met */
	size_t kept;
};

/* A directory that is being walked. */
struct place {
	int fd; /* -1 if it is gone */
	const char *relative;
	int depth;
	bool has_lower; /* the machine has a directory here */
	bool replaced;	/* the machine's entries do not show through, so `fd` has all there is */
};

/* Returns the hash of the first `prefix` bytes. */
static uint64_t read_content(int fd, size_t keep, uint64_t prefix, struct artifact *out)
{
	uint64_t prefix_hash = 0;
	char buffer[65536];

	out->hash = HASH_START;
	while (out->size < MAX_HASHED) {
		uint64_t wanted = out->size < prefix ? prefix - out->size : sizeof(buffer);
		ssize_t got = read(fd, buffer, MIN(wanted, sizeof(buffer)));

		if (got <= 0)
			break;
		text_append(&out->content, buffer, MIN((size_t)got, keep - out->content.length));
		out->hash = hash_bytes(out->hash, buffer, got);
		out->size += got;
		if (out->size == prefix)
			prefix_hash = out->hash;
	}
	return prefix_hash;
}

static uint64_t read_file(int directory, const char *name, size_t keep, uint64_t prefix,
			  struct artifact *out)
{
	AUTO_FD int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	return read_content(fd, keep, prefix, out);
}

void fs_diff_read_file(int directory, const char *name, size_t keep, struct artifact *out)
{
	read_file(directory, name, keep, 0, out);
}

static void read_link(int directory, const char *name, struct artifact *out)
{
	AUTO_FREE char *target = path_read_link(directory, name);

	text_add(&out->content, target ? target : "");
	out->size = out->content.length;
	out->hash = hash_string(HASH_START, out->content.bytes);
}

static uint64_t old_hash(const struct old_file *old)
{
	AUTO(artifact_free) struct artifact lower = { 0 };

	if (old->in_base)
		return old->in_base->hash;
	if (S_ISREG(old->mode))
		fs_diff_read_file(AT_FDCWD, old->lower, 0, &lower);
	else if (S_ISLNK(old->mode))
		read_link(AT_FDCWD, old->lower, &lower);
	return lower.hash;
}

static struct old_file find_old(struct walk *walk, const char *name, const struct stat *lower)
{
	const struct artifact *in_base = file_set_find(walk->diff->base, name);
	bool has_size = S_ISREG(lower->st_mode) || S_ISLNK(lower->st_mode);

	if (!in_base)
		return (struct old_file){ lower->st_mode, .size = has_size ? lower->st_size : 0 };
	map_put(&walk->seen, (uintptr_t)in_base, walk);
	return (struct old_file){ in_base->mode, in_base->size, in_base, NULL };
}

/* Takes over both. */
static void add_file(struct walk *walk, struct artifact *file, struct old_file old)
{
	file->existed = old.mode;
	file->old_size = old.size;
	walk->kept += file->content.length;
	*VEC_ADD(&walk->out->list) = *file;
	*VEC_ADD(&walk->old) = old;
	*file = (struct artifact){ 0 };
}

static size_t room_for_content(const struct walk *walk, int directory, const char *entry)
{
	size_t limit = walk->diff->only_kept_bytes ? walk->diff->only_kept_bytes : KEEP_OF_ALL;
	size_t room = limit - MIN(limit, walk->kept);
	struct stat info;

	if (!walk->diff->only_kept_bytes)
		return MIN(KEEP_OF_ONE, room);
	/* A part of a file is of no use there, and would take the room of whole ones. */
	return fstatat(directory, entry, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
			       (uint64_t)info.st_size <= room
		       ? room
		       : 0;
}

/* Opening a file for writing copies it up, whether or not anything is then written. */
static void add_if_changed(struct walk *walk, int directory, const char *entry,
			   struct artifact *file, struct old_file old)
{
	uint64_t prefix_hash = 0;

	if (S_ISREG(file->mode))
		prefix_hash = read_file(directory, entry, room_for_content(walk, directory, entry),
					S_ISREG(old.mode) ? old.size : 0, file);
	else if (S_ISLNK(file->mode))
		read_link(directory, entry, file);

	bool may_be_same = file->mode == old.mode && file->size == MIN(old.size, MAX_HASHED);
	uint64_t hash = may_be_same || prefix_hash ? old_hash(&old) : 0;

	file->extends_old = prefix_hash && prefix_hash == hash;
	if (may_be_same && file->hash == hash)
		free(old.lower);
	else
		add_file(walk, file, old);
}

static int open_directory(int parent, const char *name)
{
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* The directory as the run sees it; or -1 if a mount covers it, as /proc does in an image. */
static int open_merged(const struct walk *walk, const char *name)
{
	AUTO_FD int fd = open_directory(walk->diff->root, name + 1);
	struct stat own, parent;

	if (fstat(fd, &own) < 0 || fstatat(fd, "..", &parent, 0) < 0 || own.st_dev != parent.st_dev)
		return -1;
	return dup(fd);
}

static void visit(struct walk *walk, struct place place);

static void descend(struct walk *walk, struct place below, int parent, const char *entry,
		    const char *name)
{
	AUTO_FD int own = open_directory(parent, entry);
	bool hides = own < 0 || (!below.replaced && overlay_hides_lower(own));
	AUTO_FD int merged = hides && own >= 0 ? open_merged(walk, name) : -1;

	below.fd = merged < 0 ? own : merged;
	below.replaced |= hides;
	visit(walk, below);
}

/* `entry` holds the content, and `relative` is the file's path within the layer. */
static void visit_entry(struct walk *walk, const struct place *place, const char *entry,
			const char *relative)
{
	AUTO_FREE char *name = path_join(walk->layer->point, relative);
	AUTO_FREE char *lower = path_join(walk->layer->source, relative);
	AUTO(artifact_free) struct artifact file = { .name = xstrdup(name) };
	struct stat now = { 0 }, below = { 0 };
	const struct fs_diff *diff = walk->diff;
	bool is_kept = any_glob_covers(diff->kept, name);

	map_put(&walk->visited, hash_string(HASH_START, name), walk);
	if (strcmp(name, or_empty(diff->sandbox->settings.hidden)) == 0 &&
	    !diff->sandbox->settings.root)
		return;
	if (!diff->only_kept_bytes &&
	    (is_kept || path_is_ignored(name, diff->ignore, diff->sandbox->settings.directory)))
		return;
	if (fstatat(place->fd, entry, &now, AT_SYMLINK_NOFOLLOW) == 0)
		file.mode = S_ISCHR(now.st_mode) && !now.st_rdev ? 0 : now.st_mode; /* a whiteout */
	if (place->has_lower)
		lstat(lower, &below);

	struct old_file old = find_old(walk, name, &below);

	if (is_kept || !diff->only_kept_bytes) {
		old.lower = TAKE(lower);
		add_if_changed(walk, place->fd, entry, &file, old);
	}
	if (S_ISDIR(now.st_mode) || S_ISDIR(below.st_mode))
		descend(walk,
			(struct place){ -1, relative, place->depth + 1, S_ISDIR(below.st_mode),
					place->replaced },
			place->fd, entry, name);
}

static void visit(struct walk *walk, struct place place)
{
	AUTO_FREE char *lower = path_join(walk->layer->source, place.relative);
	AUTO(strings_free) struct strings names = { 0 };

	if (place.fd >= 0)
		dir_list(place.fd, ".", &names);
	if (place.replaced && place.has_lower)
		dir_list(AT_FDCWD, lower, &names);
	strings_sort(&names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *relative = xformat("%s/%s", place.relative, names.items[i]);

		if (place.depth > DEEPEST || walk->out->list.count >= FS_DIFF_MAX_FILES)
			walk->out->incomplete = true;
		else if (!i || strcmp(names.items[i - 1], names.items[i]) != 0)
			visit_entry(walk, &place, names.items[i], relative);
	}
}

static bool differs_from_origin(int index, const char *entry, int origin, const struct stat *old)
{
	AUTO(artifact_free) struct artifact now = { 0 };
	AUTO(artifact_free) struct artifact before = { 0 };
	AUTO_FREE char *link = xformat("/proc/self/fd/%d", origin);
	struct stat info;

	if (fstatat(index, entry, &info, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(info.st_mode))
		return false;
	if (info.st_mode != old->st_mode || info.st_size != old->st_size)
		return true;
	AUTO_FD int content = open(link, O_RDONLY | O_CLOEXEC);

	fs_diff_read_file(index, entry, 0, &now);
	read_content(content, 0, 0, &before);
	return now.hash != before.hash;
}

static bool was_in_base(const struct walk *walk, const struct stat *old)
{
	struct stat info;

	VEC_EACH(file, &walk->diff->base->list) {
		if (!file->existed || !path_is_under(file->name, walk->layer->point))
			continue;
		AUTO_FREE char *source = layer_source_path(walk->layer, file->name);

		if (lstat(source, &info) == 0 && hard_links_key(&info) == hard_links_key(old))
			return true;
	}
	return false;
}

/* A change through one hard link shows under the other names too, which the upper layer lacks. */
static void visit_links(struct walk *walk, int index, const char *entry)
{
	const struct layer *layer = walk->layer;
	AUTO_FD int origin = overlay_open_origin(layer, entry);
	AUTO(strings_free) struct strings names = { 0 };
	struct stat old;

	/* The run may have undone what its set-up did to the file. */
	if (fstat(origin, &old) < 0 ||
	    (!differs_from_origin(index, entry, origin, &old) && !was_in_base(walk, &old)))
		return;
	if (!layer_link_names(walk->diff->sandbox, layer, &old, &names)) {
		AUTO_FREE char *unknown =
			xformat("(another name of inode %ju)", (uintmax_t)old.st_ino);

		strings_take(&names, path_join(layer->point, unknown));
	}
	VEC_EACH(name, &names) {
		AUTO_FREE char *relative = xformat("./%s", *name + strlen(layer->point));

		if (!map_get(&walk->visited, hash_string(HASH_START, *name)))
			visit_entry(walk, &(struct place){ index, .has_lower = true }, entry,
				    relative);
	}
}

static void visit_layer(struct walk *walk, int uppers)
{
	const struct sandbox *sandbox = walk->diff->sandbox;
	AUTO_FD int upper = overlay_open_upper(sandbox, walk->layer, uppers);
	AUTO_FD int index = overlay_open_index(sandbox, walk->layer, uppers);
	AUTO(strings_free) struct strings entries = { 0 };

	if (upper < 0)
		return;
	visit(walk,
	      (struct place){ upper, ".", .has_lower = true, .replaced = walk->layer->is_copy });
	if (index >= 0)
		dir_list(index, ".", &entries);
	VEC_EACH(entry, &entries)
		if (!walk->out->incomplete)
			visit_links(walk, index, *entry);
}

/* A file that only the base had leaves no whiteout. */
static void add_removed(struct walk *walk)
{
	VEC_EACH(file, &walk->diff->base->list)
		if (file->mode && !walk->out->incomplete && !map_get(&walk->seen, (uintptr_t)file))
			add_file(walk, &(struct artifact){ .name = xstrdup(file->name) },
				 (struct old_file){ file->mode, file->size, file, NULL });
}

static void find_copies(const struct walk *walk)
{
	struct map sizes = { 0 }, contents = { 0 };

	VEC_EACH(file, &walk->out->list) {
		map_put(&sizes, file->size, file);
		map_put(&contents, hash_number(file->hash, file->size), file);
	}
	for (size_t i = 0; i < walk->old.count; i++) {
		const struct old_file *old = &walk->old.items[i];
		const struct artifact *copy =
			old->size && map_get(&sizes, old->size)
				? map_get(&contents, hash_number(old_hash(old), old->size))
				: NULL;

		walk->out->list.items[i].old_copy = copy ? xstrdup(copy->name) : NULL;
	}
	map_free(&sizes, NULL);
	map_free(&contents, NULL);
}

void fs_diff_collect(const struct fs_diff *diff, struct file_set *out)
{
	const struct sandbox *sandbox = diff->sandbox;
	struct walk walk = { diff, .out = out };
	AUTO_FD int uppers = sandbox_open_uppers(sandbox, diff->scratch);

	VEC_EACH(layer, &sandbox->layers) {
		walk.layer = layer;
		visit_layer(&walk, uppers);
	}
	add_removed(&walk);
	find_copies(&walk);
	file_set_sort(out);
	VEC_EACH(old, &walk.old)
		free(old->lower);
	VEC_FREE(&walk.old);
	map_free(&walk.seen, NULL);
	map_free(&walk.visited, NULL);
}
