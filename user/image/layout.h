/* A directory that holds images: an OCI layout, or what `docker save` writes. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vec.h"

/* The most that an index, a manifest or a configuration may take, as registries have it. */
#define LAYOUT_MAX_JSON ((size_t)4 << 20)

struct layout_image {
	char *id; /* the digest of `config` */
	struct text config;
	struct strings layers;	/* files of the directory, by their names in it; the lowest first */
	struct strings digests; /* of each layer's tar data */
};

/* Finds the one image for this machine, among those with the name `tag` if that is not NULL. */
int layout_choose(const char *directory, const char *tag, struct layout_image *out,
		  struct error *err);
void layout_image_free(struct layout_image *image);
