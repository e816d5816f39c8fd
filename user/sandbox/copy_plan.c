#include "sandbox/copy_plan.h"

#include "base/file.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/tree.h"
#include "sandbox/layers.h"
#include "sandbox/overlay.h"

#include <unistd.h>

#define MAX_ENTRIES 20000 /* that are copied for each run, or looked at for their owner */
#define MAX_BYTES ((uint64_t)256 << 20)

#define RENAMES "rename,renameat,renameat2"
#define OTHER_CHANGES                                                                              \
	"open,openat,openat2,creat,truncate,mkdir,mkdirat,mknod,mknodat,rmdir,unlink,unlinkat,"    \
	"link,linkat,symlink,symlinkat,chmod,fchmod,fchmodat,utimensat"

/* Adds one file. Returns false if that makes too much, or it cannot be read. */
static bool count_entry(struct extent *total, const char *source, const struct stat *info)
{
	bool is_file = S_ISREG(info->st_mode);

	total->entries++;
	total->bytes += is_file ? info->st_size : 0;
	return total->entries <= MAX_ENTRIES && total->bytes <= MAX_BYTES &&
	       !S_ISCHR(info->st_mode) && !S_ISBLK(info->st_mode) &&
	       (!is_file || faccessat(AT_FDCWD, source, R_OK, AT_EACCESS) == 0);
}

static bool is_in_copied_tree(const struct layer *layer, const char *source)
{
	VEC_EACH(top, &layer->copied_trees)
		if (path_is_under(source, *top))
			return true;
	return false;
}

static bool add_tree(struct sandbox *sandbox, struct layer *layer, const char *top)
{
	AUTO(tree_close) FTS *tree = is_in_copied_tree(layer, top) ? NULL : tree_open(top);
	struct extent total = sandbox->copied;
	dev_t device = 0;

	if (!tree)
		return false;
	for (FTSENT *entry = NULL; (entry = fts_read(tree));) {
		if (entry->fts_errno || (!entry->fts_level && entry->fts_info == FTS_F))
			return false;
		if (!entry->fts_level)
			device = entry->fts_statp->st_dev;
		if (entry->fts_info == FTS_D && entry->fts_statp->st_dev != device)
			return false;
		if (strcmp(entry->fts_path, or_empty(sandbox->settings.hidden)) == 0)
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_DP &&
			 !count_entry(&total, entry->fts_path, entry->fts_statp))
			return false;
	}
	strings_add(&layer->copied_trees, top);
	sandbox->copied = total;
	return true;
}

static bool is_copied(const struct layer *layer, const char *source)
{
	return is_in_copied_tree(layer, source) ||
	       strings_find(&layer->copied_entries, source) >= 0;
}

/* Adds all of them, or none. */
static void add_entries(struct sandbox *sandbox, struct layer *layer, const struct strings *sources)
{
	AUTO(strings_free) struct strings added = { 0 };
	struct extent total = sandbox->copied;
	struct stat info;

	VEC_EACH(source, sources) {
		if (is_copied(layer, *source) || lstat(*source, &info) < 0)
			continue;
		if (!count_entry(&total, *source, &info))
			return;
		strings_add(&added, *source);
	}
	strings_add_all(&layer->copied_entries, &added);
	sandbox->copied = total;
}

static void find_foreign(struct sandbox *sandbox, const struct layer *layer, const char *top)
{
	AUTO(tree_close) FTS *tree = tree_open(top);
	size_t visited = 0;

	for (const FTSENT *entry = NULL;
	     tree && visited++ < MAX_ENTRIES && (entry = fts_read(tree));) {
		const struct stat *info = entry->fts_statp;

		if (entry->fts_info == FTS_DP || entry->fts_errno ||
		    strcmp(entry->fts_path, layer->source) == 0)
			continue;
		if (info->st_uid == geteuid() ? info->st_gid != getegid()
					      : access(entry->fts_path, W_OK) == 0)
			strings_add(&sandbox->foreign, entry->fts_path);
	}
}

static void look_at(struct sandbox *sandbox, const char *directory)
{
	AUTO_FREE char *name = path_resolve(directory);
	struct layer *layer = layers_find(sandbox, name);
	AUTO_FREE char *source = layer_source_path(layer, name);

	if (!layer->writable || layer->is_copy)
		return;
	if (sandbox->lacks_xattrs && strcmp(source, layer->source) == 0)
		layer->is_copy = add_tree(sandbox, layer, source);
	if (!layer->is_copy)
		find_foreign(sandbox, layer, source);
}

void copy_plan_start(struct sandbox *sandbox)
{
	look_at(sandbox, sandbox->settings.directory);
	VEC_EACH(directory, sandbox->settings.writable)
		look_at(sandbox, *directory);
}

const char *copy_plan_refusable_calls(const struct sandbox *sandbox)
{
	if (!sandbox->rootless)
		return NULL;
	return sandbox->foreign.count ? RENAMES "," OTHER_CHANGES : RENAMES;
}

static bool is_directory(const char *source)
{
	struct stat info;

	return lstat(source, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool has_parent(const char *path, const char *parent)
{
	AUTO_FREE char *own = path_join(path, "..");

	return strcmp(own, parent) == 0;
}

static size_t count_children(const struct strings *paths, const char *parent)
{
	size_t count = 0;

	VEC_EACH(path, paths)
		count += has_parent(*path, parent);
	return count;
}

/* A program that works through a directory would need another run for each of its entries. */
#define ENOUGH_SIBLINGS 3

static void add_renamed(struct sandbox *sandbox, struct layer *layer, const char *source)
{
	AUTO_FREE char *parent = path_join(source, "..");
	AUTO(strings_free) struct strings names = { 0 };

	if (!is_directory(source) || !add_tree(sandbox, layer, source) ||
	    count_children(&layer->copied_trees, parent) < ENOUGH_SIBLINGS ||
	    strcmp(parent, "/tmp") == 0)
		return;
	dir_list(AT_FDCWD, parent, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *sibling = path_join(parent, *name);

		if (is_directory(sibling))
			add_tree(sandbox, layer, sibling);
	}
}

/* The call's other path is not known, so every directory that it could lie in is copied too. */
static void add_foreign(struct sandbox *sandbox, struct layer *layer, const char *source)
{
	AUTO_FREE char *parent = path_join(source, "..");
	AUTO(strings_free) struct strings own = { 0 };
	AUTO(strings_free) struct strings others = { 0 };
	bool with_siblings = count_children(&layer->copied_entries, parent) >= ENOUGH_SIBLINGS;

	strings_add(&own, parent);
	strings_add(&own, source);
	add_entries(sandbox, layer, &own);
	VEC_EACH(other, &sandbox->foreign)
		if (path_is_under(*other, layer->source) &&
		    (is_directory(*other) || (with_siblings && has_parent(*other, parent))))
			strings_add(&others, *other);
	add_entries(sandbox, layer, &others);
}

void copy_plan_add_refused(struct sandbox *sandbox, const char *name, int code)
{
	AUTO_FREE char *real = path_resolve(name);
	struct layer *layer = layers_find(sandbox, real);
	AUTO_FREE char *source = layer_source_path(layer, real);

	if (!sandbox->rootless || !layer->writable || strcmp(source, layer->source) == 0)
		return;
	if (code == EXDEV && !sandbox->lacks_xattrs)
		add_renamed(sandbox, layer, source);
	else if (code == EOVERFLOW)
		add_foreign(sandbox, layer, source);
}

/* Opening for writing, linking and renaming also copy a file up, but leave it as it was. */
static bool is_changed(const struct stat *now, const struct stat *old)
{
	return now->st_mode != old->st_mode || now->st_size != old->st_size ||
	       now->st_mtim.tv_sec != old->st_mtim.tv_sec ||
	       now->st_mtim.tv_nsec != old->st_mtim.tv_nsec;
}

static void add_links(struct sandbox *sandbox, struct layer *layer, const struct stat *file)
{
	AUTO(strings_free) struct strings names = { 0 };
	AUTO(strings_free) struct strings sources = { 0 };

	layer_link_names(sandbox, layer, file, &names);
	VEC_EACH(name, &names)
		strings_take(&sources, layer_source_path(layer, *name));
	if (sources.count > 1)
		add_entries(sandbox, layer, &sources);
}

/* The run may have written to any of these files before it removed them. */
static void add_removed_links(struct sandbox *sandbox, struct layer *layer, const char *source)
{
	AUTO(tree_close) FTS *tree = tree_open(source);

	for (const FTSENT *entry = NULL; tree && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_F && entry->fts_statp->st_nlink > 1 &&
		    entry->fts_statp->st_mode & (S_IWUSR | S_IWGRP | S_IWOTH))
			add_links(sandbox, layer, entry->fts_statp);
}

static bool replaces(const FTSENT *entry, const struct stat *old)
{
	if (entry->fts_info != FTS_D || !S_ISDIR(old->st_mode))
		return (entry->fts_statp->st_mode & S_IFMT) != (old->st_mode & S_IFMT);
	AUTO_FD int directory = open(entry->fts_path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	return overlay_hides_lower(directory);
}

static void add_split_links(struct sandbox *sandbox, struct layer *layer, int upper)
{
	AUTO_FREE char *top = xformat("/proc/self/fd/%d/.", upper);
	AUTO(tree_close) FTS *tree = tree_open(top);
	struct stat old;

	for (FTSENT *entry = NULL; tree && (entry = fts_read(tree));) {
		if (!entry->fts_level || entry->fts_info == FTS_DP || entry->fts_errno)
			continue;
		AUTO_FREE char *source =
			path_join(layer->source, entry->fts_path + strlen(top) + 1);
		bool is_new = lstat(source, &old) < 0;
		bool is_replaced = !is_new && replaces(entry, &old);

		if (is_new || is_replaced)
			fts_set(tree, entry, FTS_SKIP);
		if (is_replaced)
			add_removed_links(sandbox, layer, source);
		else if (!is_new && S_ISREG(old.st_mode) && old.st_nlink > 1 &&
			 is_changed(entry->fts_statp, &old))
			add_links(sandbox, layer, &old);
	}
}

void copy_plan_add_split_links(struct sandbox *sandbox, int uppers)
{
	VEC_EACH(layer, &sandbox->layers) {
		AUTO_FD int index = overlay_open_index(sandbox, layer, uppers);
		AUTO_FD int upper = index >= 0 || layer->is_copy
					    ? -1
					    : overlay_open_upper(sandbox, layer, uppers);

		if (upper >= 0)
			add_split_links(sandbox, layer, upper);
	}
}
