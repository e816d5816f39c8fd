/*
 * The contents that a program has committed to each file: what the file held before the run, and
 * whatever the program synced in place or renamed into place before any fault. A command of several
 * transactions may rightly leave any of them, though no golden run ends with it.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct versions {
	enum versions_mode {
		VERSIONS_OFF,
		VERSIONS_COLLECT, /* no fault has fired, so what the program commits is right */
		VERSIONS_MATCH,	  /* the rerun is under way, and may restore a version */
	} mode;
	struct map known; /* by the hash of a path, a size and a checksum */
	struct strings paths;
	struct strings matched; /* the paths that had a known version after the fault */
};

/* The file at `path` is committed with this content. What that means depends on the mode. */
void versions_commit(struct versions *versions, const char *path, uint64_t size, uint64_t checksum);
/* Switches to VERSIONS_MATCH, and matches the files as they are now. */
void versions_match_files(struct versions *versions);
