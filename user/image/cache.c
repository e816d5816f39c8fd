#include "image/cache.h"

#include "base/file.h"
#include "base/optional.h"
#include "base/path.h"
#include "base/root_path.h"
#include "base/tree.h"
#include "image/container_files.h"
#include "image/digest.h"
#include "image/layer.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONFIG "config.json"
#define ROOT "root"

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Root keeps the files' owners and others cannot, so each user has a directory. */
static char *cache_directory(void)
{
	const char *own = variable("SYSFAULT_CACHE"), *shared = variable("XDG_CACHE_HOME");
	const struct passwd *user = variable("HOME") ? NULL : getpwuid(geteuid());
	AUTO_FREE char *base = own	? xstrdup(own)
			       : shared ? xformat("%s/sysfault", shared)
					: xformat("%s/.cache/sysfault",
						  user ? user->pw_dir : or_empty(variable("HOME")));
	AUTO_FREE char *absolute = path_absolute(base);
	AUTO_FREE char *real = path_resolve(absolute);

	return xformat("%s/images-%u", real, geteuid());
}

char *image_cache_root(const char *id)
{
	AUTO_FREE char *directory = cache_directory();

	return xformat("%s/%s/" ROOT, directory, digest_digits(id));
}

int image_cache_open(struct image_cache *cache, struct error *err)
{
	struct stat info;

	cache->directory = cache_directory();

	AUTO_FREE char *parent = path_join(cache->directory, "..");

	/* An image has setuid programs and directories that anyone may write to. */
	if (dir_make(parent, err) == 0) {
		if ((mkdir(cache->directory, 0700) < 0 && errno != EEXIST) ||
		    lstat(cache->directory, &info) < 0)
			error_fill_errno(err, "cannot make the directory %s", cache->directory);
		else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || info.st_mode & 077)
			error_fill(err, EPERM, "%s must be a directory of yours with mode 700",
				   cache->directory);
		else
			return 0;
	}
	return error_hint(err, "set SYSFAULT_CACHE to another directory for unpacked images");
}

int image_cache_lock(struct image_cache *cache, struct error *err)
{
	AUTO_FD int lock = open(cache->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) < 0)
		return error_sys(err, "cannot lock %s", cache->directory);
	cache->lock = TAKE_FD(lock);
	cache->work = path_join(cache->directory, "work");
	/* A process that was killed leaves it behind. */
	tree_remove(cache->work);
	return mkdir(cache->work, 0700) < 0 ? error_sys(err, "cannot make %s", cache->work) : 0;
}

void image_cache_close(struct image_cache *cache)
{
	if (cache->work) {
		tree_remove(cache->work);
		fd_close(&cache->lock);
	}
	free(TAKE(cache->work));
	free(TAKE(cache->directory));
}

bool image_cache_find(const struct image_cache *cache, const char *id, struct text *config)
{
	AUTO_FREE char *path = xformat("%s/%s/" CONFIG, cache->directory, digest_digits(id));

	text_free(config);
	return file_read_at(AT_FDCWD, path, config) == 0;
}

static int apply_layers(const char *layout, const struct layout_image *image, const char *root,
			struct error *err)
{
	for (size_t i = 0; i < image->layers.count; i++) {
		const char *name = image->layers.items[i];
		AUTO_FREE char *path = root_path(layout, name);
		struct stat info;

		if (!path || stat(path, &info) < 0 || !S_ISREG(info.st_mode))
			return error_code(err, EILSEQ, "layer %zu: %s is missing", i + 1, name);
		if (layer_apply(path, image->digests.items[i], root, err) < 0)
			return error_wrap(err, "layer %zu", i + 1);
	}
	return 0;
}

int image_cache_add(const struct image_cache *cache, const char *layout,
		    const struct layout_image *image, struct error *err)
{
	AUTO_FREE char *entry = path_join(cache->work, "entry");
	AUTO_FREE char *root = path_join(entry, ROOT);
	AUTO_FREE char *config = path_join(entry, CONFIG);
	AUTO_FREE char *place = path_join(cache->directory, digest_digits(image->id));

	if (layer_make_directory(entry, ROOT, err) < 0 ||
	    apply_layers(layout, image, root, err) < 0 ||
	    container_files_add(root, &image->config, err) < 0)
		return -1;

	AUTO_FD int fd = open(config, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	tree_remove(place);
	if (fd < 0 || fd_write_all(fd, image->config.bytes, image->config.length) < 0 ||
	    syncfs(fd) < 0 || rename(entry, place) < 0)
		return error_sys(err, "cannot write %s", place);
	return 0;
}

void image_cache_add_alias(const struct image_cache *cache, const char *alias, const char *id)
{
	AUTO_FREE char *path = path_join(cache->directory, digest_digits(alias));

	/* Without it, the image is only saved again the next time. */
	if (strcmp(digest_digits(alias), digest_digits(id)) != 0 &&
	    symlink(digest_digits(id), path) < 0)
		return;
}
