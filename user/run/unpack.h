/* Unpacks the archives and compressed files that a run has made, so that their content is compared.
 */
#pragma once

#include "model/run_result.h"

#define UNPACK_MAX_MIB 256 /* of one file, with all its layers */

/*
 * `golden` has the same files of a golden run, which spare unpacking equal ones again, and may be
 * NULL. `root` is the sandbox's, from which large files are read; or -1.
 */
void unpack_files(struct file_set *files, const struct file_set *golden, int root);
/* The same for an output stream, which is the file `name` in `directory`. */
void unpack_stream(struct artifact *stream, const struct artifact *golden, int directory,
		   const char *name);
