#include "image/image.h"

#include "base/file.h"
#include "base/path.h"
#include "image/cache.h"
#include "image/digest.h"
#include "image/layer.h"
#include "image/local.h"

#include <sys/stat.h>
#include <unistd.h>

/* The length of FILE in FILE or FILE:TAG; 0 if there is no such file. */
static size_t file_length(const char *path)
{
	for (size_t length = strlen(path); length; length--) {
		AUTO_FREE char *head =
			!path[length] || path[length] == ':' ? xstrndup(path, length) : NULL;

		if (head && access(head, F_OK) == 0)
			return length;
	}
	return 0;
}

/* An image often has the name of the program or the directory that it was built from. */
static bool may_hold_images(const char *path)
{
	AUTO_FREE char *mark = path_join(path, "oci-layout");
	struct stat info;

	return access(mark, F_OK) == 0 ||
	       (stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
		(!(info.st_mode & S_IXUSR) || strstr(path_last(path), ".tar")));
}

/* NULL unless the name starts as Podman's and Skopeo's names of files do. */
static const char *after_transport(const char *name)
{
	static const char *const transports[] = { "oci:", "oci-archive:", "docker-archive:" };

	for (size_t i = 0; i < COUNT_OF(transports); i++)
		if (after_prefix(name, transports[i]))
			return after_prefix(name, transports[i]);
	return NULL;
}

char *image_name_resolve(const char *name, const char *directory)
{
	const char *file = after_transport(name);
	AUTO_FREE char *path = path_join(directory, file ? file : name);
	AUTO_FREE char *head = xstrndup(path, file_length(path));

	if (file || *name == '/' || *name == '.' || (*name && *head && may_hold_images(head)))
		return TAKE(path);
	return xstrdup(name);
}

static void announce(const struct image_request *request)
{
	if (request->log)
		request->log("unpacking the image %s", request->name);
}

static int error_changed(const char *now, const char *wanted, struct error *err)
{
	error_fill(err, ESTALE, "it has changed: its id is now %.19s, and %.19s is no longer here",
		   now, wanted);
	return error_hint(err, "load the earlier image again; or try the new one with `sysfault "
			       "recheck`, or in a new campaign");
}

/* `is_saved`: the file is only a copy of a local image. */
static int get_from_file(const struct image_request *request, const struct image_cache *cache,
			 const char *name, bool is_saved, struct image *out, struct error *err)
{
	AUTO_FREE char *file = xstrndup(name, file_length(name));
	AUTO_FREE char *unpacked = path_join(cache->work, "archive");
	AUTO(layout_image_free) struct layout_image image = { 0 };
	const char *tag = name[strlen(file)] ? name + strlen(file) + 1 : NULL;
	struct stat info;

	if (stat(file, &info) < 0 || access(file, R_OK) < 0)
		return error_sys(err, "cannot read it");

	bool is_archive = !S_ISDIR(info.st_mode);
	const char *layout = is_archive ? unpacked : file;

	if (is_archive && !S_ISREG(info.st_mode)) {
		error_fill(err, EINVAL, "it is read more than once, so it must be a plain file");
		return error_hint(err, "save the image to a file first");
	}
	/* The small files tell the id, and the cache may have that. */
	if ((is_archive && (dir_make(unpacked, err) < 0 ||
			    layer_unpack_archive(file, LAYOUT_MAX_JSON, unpacked, err) < 0)) ||
	    layout_choose(layout, tag, &image, err) < 0)
		return -1;
	if (request->id && strcmp(image.id, request->id) != 0)
		return error_changed(image.id, request->id, err);
	if (image_cache_find(cache, image.id, &out->config))
		return 0;
	if (!is_saved)
		announce(request);
	if (is_archive && layer_unpack_archive(file, UINT64_MAX, unpacked, err) < 0)
		return -1;
	if (is_saved)
		unlink(file);
	if (image_cache_add(cache, layout, &image, err) < 0)
		return -1;
	text_append(&out->config, image.config.bytes, image.config.length);
	return 0;
}

static int get_local(const struct image_request *request, struct image_cache *cache,
		     struct image *out, struct error *err)
{
	AUTO(local_image_free) struct local_image local = { 0 };

	if (!request->id || local_image_find(digest_digits(request->id), &local, err) < 0) {
		local_image_free(&local);
		if (local_image_find(request->name, &local, err) < 0)
			return -1;
	}
	if (image_cache_find(cache, local.digits, &out->config))
		return 0;
	if (image_cache_lock(cache, err) < 0)
		return -1;
	if (image_cache_find(cache, local.digits, &out->config))
		return 0;

	AUTO_FREE char *saved = path_join(cache->work, "saved.tar");

	announce(request);
	if (local_image_save(&local, saved, err) < 0 ||
	    get_from_file(request, cache, saved, true, out, err) < 0)
		return -1;

	AUTO_FREE char *id = digest_of(out->config.bytes, out->config.length);

	image_cache_add_alias(cache, local.digits, id);
	return 0;
}

static int get_config(const struct image_request *request, struct image *out, struct error *err)
{
	AUTO(image_cache_close) struct image_cache cache = { 0 };

	if (image_cache_open(&cache, err) < 0)
		return -1;
	if (request->id && image_cache_find(&cache, request->id, &out->config))
		return 0;
	if (*request->name != '/')
		return get_local(request, &cache, out, err);
	if (image_cache_lock(&cache, err) < 0)
		return -1;
	return get_from_file(request, &cache, request->name, false, out, err);
}

int image_get(const struct image_request *request, struct image *out, struct error *err)
{
	if (get_config(request, out, err) < 0) {
		if (!err->hint[0] && err->code == EILSEQ)
			error_advise(err, "check that it is a whole image from `docker save` or "
					  "`podman save`, or save it again");
		else if (!err->hint[0] && (err->code == ENOSPC || err->code == EDQUOT))
			error_advise(err, "set SYSFAULT_CACHE to a directory with more room");
		return -1;
	}
	out->id = digest_of(out->config.bytes, out->config.length);
	return request->id && strcmp(out->id, request->id) != 0
		       ? error_changed(out->id, request->id, err)
		       : 0;
}

void image_free(struct image *image)
{
	free(TAKE(image->id));
	text_free(&image->config);
}
