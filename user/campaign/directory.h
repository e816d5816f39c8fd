/* The files that sysfault keeps in a campaign's directory. */
#pragma once

#include <stdbool.h>

/* Whether a directory holds nothing but such files. That is true of an empty one. */
bool directory_holds_only_campaign(const char *directory);
/* Whether the path is such a file, lies below one, or is a directory of nothing but such files. */
bool path_belongs_to_campaign(const char *path);
/* Removes what was derived from the directory's earlier database: its reports and Slurm's shards.
 */
void directory_remove_results(const char *directory);

/* Without this file, a directory "kept" is the user's, and is never written or removed. */
#define KEPT_MARK ".sysfault"

/* Where the files of --keep go, as an absolute path. */
char *directory_kept_path(const char *directory);
bool directory_has_kept(const char *directory);
