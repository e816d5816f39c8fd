/* The files that a target's golden runs used, and the state in which they were. */
#pragma once

#include "base/clock.h"
#include "base/codec.h"

struct input_file {
	char *path; /* absolute, as the target sees it */
	/* How it was used. A higher value includes the lower ones. */
	enum input_use {
		INPUT_LOOKED_UP, /* as by stat; it need not exist */
		INPUT_READ,	 /* opened for reading, or executed */
		INPUT_LISTED,
	} use;

	enum input_type {
		INPUT_MISSING,
		INPUT_REGULAR,
		INPUT_DIRECTORY,
		INPUT_SPECIAL,
	} type;
	/* Of a regular file. Its `version` is a CRC of its content, or else its modification time.
	 */
	bool by_content, executable;
	uint64_t size, version;
	struct strings entries; /* of a directory that was listed */
};

struct input_files {
	VEC(struct input_file) list;
	char *host;	       /* the machine on which they were recorded */
	uint64_t search_paths; /* a hash of the environment variables that say where files are found
				*/
	uint64_t output_digest; /* of a command's standard output and the files that it wrote */
	/* For a campaign of format version 1, which has no list: when its database was last
	 * written. */
	uint64_t unrecorded_until_ns;
};

extern const struct codec input_files_codec;

void input_files_free(struct input_files *files);
