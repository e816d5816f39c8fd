/*
 * Unpacks tar files into a directory that only this process changes. Symlinks are followed as if
 * that directory were the root, so nothing is written or linked outside it.
 */
#pragma once

#include "base/error.h"

/*
 * Applies one layer, with its whiteouts. `digest` is that of its tar data. Root keeps the owners.
 * Anyone else owns every file and may read and write it, as root could.
 */
int layer_apply(const char *path, const char *digest, const char *root, struct error *err);
/* Unpacks the archive that holds an image's layers, except for files above `max_size`. */
int layer_unpack_archive(const char *path, uint64_t max_size, const char *root, struct error *err);
/* Makes a directory and those above it, unless they are there. */
int layer_make_directory(const char *root, const char *name, struct error *err);
