/* Finds a container image on this machine, and unpacks it into the cache. See docs/images.md. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct image {
	char *id; /* the digest of `config`, which Docker and Podman show as the image's id */
	struct text config; /* JSON, as the OCI image specification has it */
};

struct image_request {
	const char *name; /* as image_name_resolve gives it */
	const char *id;	  /* if not NULL, only this image will do, whatever has the name now */
	void (*log)(const char *format, ...) PRINTF(1); /* may be NULL */
};

/*
 * If `name` is FILE or FILE:TAG, from `directory`, returns it with the file's absolute path.
 * Otherwise it is for Docker and Podman, and is returned as it is.
 */
char *image_name_resolve(const char *name, const char *directory);

/* Afterwards, the image's files are at image_cache_root. `out` always needs image_free. */
int image_get(const struct image_request *request, struct image *out, struct error *err);
void image_free(struct image *image);
