/*
 * What --faults names: a file or a folder tree of errorloads, SyscaLLM configurations, generated
 * value lists (CALL.json), and text files with one strace expression on each line.
 */
#pragma once

#include "errorload/errorload.h"

/* What `sysfault gen` and `sysfault plan` keep in such trees beside the faults. */
#define GEN_RECORD_NAME "requests.jsonl"
#define SAMPLE_SIZE_NAME "sample_size.txt"

/*
 * Adds the experiments, and each value once. An experiment's name starts with its folder within
 * the tree, if any: "run2/read_7". What was skipped or dropped is told in `warnings`, also after a
 * failure. It is an error if nothing is usable.
 */
int errorload_read_faults(const char *path, struct errorload *load, struct strings *warnings,
			  struct error *err);

struct faults_sink {
	/* Gets each usable file, and may empty it. `folder` is within the tree; "" at its top. */
	void (*take)(void *context, const char *directory, struct errorload *file);
	void *context;
};

/* The same, file by file in the order of their names, with repeated values left in. */
int faults_walk(const char *path, struct faults_sink sink, struct strings *warnings,
		struct error *err);
