/* Whole directory trees. No symlink is followed. */
#pragma once

#include "base/error.h"

/* Removes as much of it as it can. */
void tree_remove(const char *path);
/* Copies the directories and the plain files of `from`, except the files that `to` has. */
int tree_copy(const char *from, const char *to, struct error *err);
