/*
 * What --faults names: a file or a directory tree of errorloads, SyscaLLM configurations, generated
 * value lists (CALL.json), and text files with one strace expression on each line.
 */
#pragma once

#include "errorload/errorload.h"

/* What `sysfault gen` and `sysfault plan` keep in such trees beside the faults. */
#define GEN_RECORD_NAME "requests.jsonl"
#define SAMPLE_SIZE_NAME "sample_size.txt"

/*
 * Adds the rule groups, and each distinct value. A group's name starts with its directory within
 * the tree, if any: "run2/read_7". Skipped files and dropped values are listed in `warnings`, even
 * after a failure. Fails if nothing is usable.
 */
int errorload_read_faults(const char *path, struct errorload *load, struct strings *warnings,
			  struct error *err);

struct faults_sink {
	/*
	 * Gets each usable file, and may empty it. `directory` is within the tree; "" at its top.
	 */
	void (*take)(void *context, const char *directory, struct errorload *file);
	void *context;
};

/* As errorload_read_faults, but file by file in name order, and keeping repeated values. */
int faults_walk(const char *path, struct faults_sink sink, struct strings *warnings,
		struct error *err);
