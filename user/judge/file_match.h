/* Compares the files that a run has changed with those of golden runs, by their content alone. */
#pragma once

#include "judge/golden.h"

/* Whether the file with this name is as some golden run leaves it. False if there are none. */
bool file_matches(const struct golden_runs *golden, const struct file_set *files, const char *name);
/* Whether every golden run changes the file. Any other is no result, or could not be paired. */
bool file_is_result(const struct golden_runs *golden, const char *name);
bool files_have_varying_names(const struct golden_runs *golden);
/* The first file that is not as the golden runs leave it; or NULL. Extra files do not count. */
const char *files_first_difference(const struct golden_runs *golden, const struct file_set *files);
/* Whether there are golden runs, and no such file. */
bool files_are_like(const struct golden_runs *golden, const struct file_set *files);
/* Files that are all as they were, or exactly as after a golden run, need none. */
enum rerun_need files_need_rerun(const struct golden_runs *golden, const struct file_set *files);
/* A file of `files` that has the content which the golden runs give to `name`; or NULL. */
const char *files_find_new_copy(const struct golden_runs *golden, const struct file_set *files,
				const char *name);
