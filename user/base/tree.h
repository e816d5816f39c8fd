/* Whole directory trees. Removing and copying follow no symlink. */
#pragma once

#include "base/error.h"

#include <fts.h>

/* A walk that follows no symlink and stays on one file system. May return NULL. */
FTS *tree_open(const char *path);
/* For AUTO. */
void tree_close(FTS **tree);
/* Lists the directory that fts has just entered. Left to itself, fts hides a failure in that. */
int tree_check_listing(FTS *tree, const FTSENT *entry, struct error *err);
/* Removes as much of it as it can. */
void tree_remove(const char *path);
/* Copies the directories and the plain files of `from`, except the files that `to` has. */
int tree_copy(const char *from, const char *to, struct error *err);
