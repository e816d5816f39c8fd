/* The images that Docker and Podman hold on this machine. Neither is ever asked to pull one. */
#pragma once

#include "base/error.h"

struct local_image {
	const char *tool;
	char *digits; /* of the tool's own id for it */
};

int local_image_find(const char *name, struct local_image *out, struct error *err);
int local_image_save(const struct local_image *image, const char *path, struct error *err);
void local_image_free(struct local_image *image);
