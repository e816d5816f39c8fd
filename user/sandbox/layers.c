#include "sandbox/layers.h"

#include "base/mounts.h"
#include "base/path.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_dir(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static void add_layer(struct sandbox *sandbox, const char *path, bool writable, bool optional)
{
	VEC_EACH(layer, &sandbox->layers) {
		if (strcmp(layer->point, path) == 0) {
			layer->writable = writable;
			return;
		}
	}
	*VEC_ADD(&sandbox->layers) =
		(struct layer){ xstrdup(path), xstrdup(path), writable, .optional = optional };
}

/* An overlay shows one file system only, so each mount needs its own. */
static void plan_as_root(struct sandbox *sandbox, const struct mounts *mounts)
{
	add_layer(sandbox, "/", true, false);
	VEC_EACH(mount, &mounts->entries) {
		bool is_virtual =
			strcmp(mount->type, "autofs") == 0 || strcmp(mount->type, "nsfs") == 0;

		if (!is_virtual && path_is_on_disk(mount->point) && strcmp(mount->point, "/") != 0)
			add_layer(sandbox, mount->point, !mount->read_only && is_dir(mount->point),
				  true);
	}
}

static bool has_mount_below(const struct mounts *mounts, const char *directory)
{
	VEC_EACH(mount, &mounts->entries)
		if (path_is_under(mount->point, directory) && strcmp(mount->point, directory) != 0)
			return true;
	return false;
}

/* Directories that share an overlay can have files renamed and linked between them. */
static void add_writable(struct sandbox *sandbox, const struct mounts *mounts, const char *path,
			 bool optional)
{
	VEC_EACH(layer, &sandbox->layers) {
		if (!layer->writable || sandbox->lacks_xattrs ||
		    !path_is_under(path, layer->point) || has_mount_below(mounts, layer->point))
			continue;
		/* The overlay could not copy up the way to it, if that belongs to another user. */
		strings_add(&layer->copied_entries, path);
		return;
	}
	add_layer(sandbox, path, true, optional);
}

static int plan_rootless(struct sandbox *sandbox, const struct mounts *mounts, struct error *err)
{
	const struct sandbox_settings *settings = &sandbox->settings;
	AUTO(strings_free) struct strings listed = { 0 };
	AUTO(strings_free) struct strings all = { 0 };

	VEC_EACH(path, settings->writable) {
		AUTO_FREE char *real = path_resolve(*path);

		if (!is_dir(real) || strcmp(real, "/") == 0)
			return error_set(
				err,
				"%s cannot be made writable: it must be a directory, and not /",
				*path);
		strings_add(&listed, real);
	}
	strings_add(&all, "/tmp");
	if (is_dir(settings->directory) && strcmp(settings->directory, "/") != 0)
		strings_take(&all, path_resolve(settings->directory));
	strings_add_all(&all, &listed);
	strings_sort(&all);
	add_layer(sandbox, "/", false, false);
	VEC_EACH(path, &all)
		add_writable(sandbox, mounts, *path, strings_find(&listed, *path) < 0);
	return 0;
}

static int compare_layers(const void *a, const void *b)
{
	return strcmp(((const struct layer *)a)->point, ((const struct layer *)b)->point);
}

/* An overlay's index names files by their handles, which only root may open. */
static bool has_file_handles(const char *directory)
{
	AUTO_FREE struct file_handle *handle = xcalloc(1, sizeof(*handle) + MAX_HANDLE_SZ);
	int mount_id;

	handle->handle_bytes = MAX_HANDLE_SZ;
	return name_to_handle_at(AT_FDCWD, directory, handle, &mount_id, 0) == 0;
}

int layers_plan(struct sandbox *sandbox, struct error *err)
{
	const struct sandbox_settings *settings = &sandbox->settings;
	AUTO(mounts_free) struct mounts mounts = { 0 };

	if (mounts_read(&mounts, err) < 0)
		return -1;
	if (settings->root)
		*VEC_ADD(&sandbox->layers) =
			(struct layer){ xstrdup(settings->root), xstrdup("/"), .writable = true };
	else if (!sandbox->rootless)
		plan_as_root(sandbox, &mounts);
	else if (plan_rootless(sandbox, &mounts, err) < 0)
		return -1;
	if (!settings->root && !sandbox->rootless && path_is_under(settings->directory, "/dev/shm"))
		add_layer(sandbox, settings->directory, true, false);
	VEC_SORT(&sandbox->layers, compare_layers);
	VEC_EACH(layer, &sandbox->layers) {
		layer->indexed =
			layer->writable && !sandbox->rootless && has_file_handles(layer->source);
		layer->links = NEW(struct hard_links);
	}
	return 0;
}

struct layer *layers_find(const struct sandbox *sandbox, const char *name)
{
	size_t index = sandbox->layers.count - 1;

	while (index && !path_is_under(name, sandbox->layers.items[index].point))
		index--;
	return &sandbox->layers.items[index];
}

static char *rebase(const char *path, const char *from, const char *to)
{
	const char *below = path + strlen(from);

	return path_join(to, below + strspn(below, "/"));
}

char *layer_source_path(const struct layer *layer, const char *name)
{
	return rebase(name, layer->point, layer->source);
}

char *layer_sandbox_path(const struct layer *layer, const char *source)
{
	return rebase(source, layer->source, layer->point);
}

bool layer_link_names(const struct sandbox *sandbox, const struct layer *layer,
		      const struct stat *info, struct strings *out)
{
	AUTO_FREE char *directory = path_resolve(sandbox->settings.directory);
	AUTO_FREE char *start = layer_source_path(
		layer, layers_find(sandbox, directory) == layer ? directory : layer->point);
	AUTO(strings_free) struct strings sources = { 0 };
	bool complete = hard_links_find(layer->links, layer->source, start, info, &sources);

	VEC_EACH(source, &sources) {
		AUTO_FREE char *name = layer_sandbox_path(layer, *source);

		if (layers_find(sandbox, name) == layer)
			strings_take(out, TAKE(name));
	}
	return complete;
}

void layers_free(struct sandbox *sandbox)
{
	VEC_EACH(layer, &sandbox->layers) {
		free(layer->source);
		free(layer->point);
		strings_free(&layer->copied_entries);
		strings_free(&layer->copied_trees);
		if (layer->links)
			hard_links_free(layer->links);
		free(layer->links);
	}
	VEC_FREE(&sandbox->layers);
}
