/* What a container runtime adds to an image's files, and programs rely on. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define IMAGE_HOST_NAME "sysfault"

/* The files of host names, the mount points, and the volumes that the configuration names. */
int container_files_add(const char *root, const struct text *config, struct error *err);
