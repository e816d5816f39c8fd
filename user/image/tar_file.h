/* Reads a tar file that may be compressed, and takes the digest of the tar data on the way. */
#pragma once

#include "base/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <nettle/sha2.h>

struct tar_file {
	struct archive *entries;
	struct archive *data; /* what `entries` reads from, if a digest is taken */
	struct sha256_ctx digest;
};

/* `file` starts zeroed, must not move, and always needs tar_file_close. */
int tar_file_open(struct tar_file *file, const char *path, bool with_digest, struct error *err);
/* Returns 1 with the next entry, and 0 at the end. */
int tar_file_next(struct tar_file *file, struct archive_entry **entry, struct error *err);
/* Writes the content of the current entry. */
int tar_file_copy(struct tar_file *file, int fd, struct error *err);
/* After the last entry. */
int tar_file_digest(struct tar_file *file, char **out, struct error *err);
void tar_file_close(struct tar_file *file);
