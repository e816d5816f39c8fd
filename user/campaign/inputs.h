/*
 * Stored results hold only for the files that the golden runs executed or read. This file tells
 * whether those have changed since, so that a campaign never reports a stale result.
 */
#pragma once

#include "model/input_files.h"
#include "target/target.h"

/* The caller frees both lists. */
struct input_changes {
	struct strings sentences; /* one for each file, as in "libfoo.so has changed" */
	/* Paths that were added to or removed from a listed directory. They need not matter. */
	struct strings entries;
	bool search_paths; /* they differ, so the target may now find other files */
};

void input_changes_free(struct input_changes *changes);

/* Compares the recorded files with those on the disk. */
void inputs_compare(const struct target *target, const struct input_files *recorded,
		    struct input_changes *out);
/* Whether that leaves a question open which only a new golden run can answer. */
bool inputs_need_run(const struct input_files *recorded, const struct input_changes *changes);
/*
 * Answers it, given the inputs of a `new_run`. A changed entry matters if the target now uses it,
 * or gives another result. Changed search paths matter if the target now reads another file. For a
 * campaign of format version 1, any input that is newer than the database counts as changed.
 */
void inputs_compare_with_run(const struct target *target, const struct input_files *recorded,
			     const struct input_files *new_run, struct input_changes *changes);
/* Compares two records, such as those of two shards, on the files that both have. */
void inputs_compare_records(const struct input_files *one, const struct input_files *other,
			    struct input_changes *out);

/* The first few sentences as one phrase; NULL if there are none. */
char *input_changes_text(const struct input_changes *changes);

/* Moves the files of `more` that `files` lacks into it, and notes the host and the search paths. */
void inputs_merge(struct input_files *files, struct input_files *more);
