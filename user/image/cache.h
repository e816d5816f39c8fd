/* The unpacked images of this user, by their ids. An entry appears whole, and never changes. */
#pragma once

#include "image/layout.h"

struct image_cache {
	char *directory;
	/* While the cache is locked, an empty directory that is removed afterwards; or NULL. */
	char *work;
	int lock;
};

/* Where the image's files lie once it is unpacked. Nothing is read or made. */
char *image_cache_root(const char *id);

/* `cache` starts zeroed, and always needs image_cache_close. */
int image_cache_open(struct image_cache *cache, struct error *err);
/* Waits for any other process that is unpacking. */
int image_cache_lock(struct image_cache *cache, struct error *err);
void image_cache_close(struct image_cache *cache);

/* Whether the image is there. If so, reads its configuration. */
bool image_cache_find(const struct image_cache *cache, const char *id, struct text *config);
/* Unpacks an image whose layers lie in `layout`. The cache must be locked. */
int image_cache_add(const struct image_cache *cache, const char *layout,
		    const struct layout_image *image, struct error *err);
/* Docker's id may be a digest of something else than the configuration. */
void image_cache_add_alias(const struct image_cache *cache, const char *alias, const char *id);
