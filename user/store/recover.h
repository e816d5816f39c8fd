/* Recovers a database whose writer was killed during a commit, without writing to its directory. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

/* Opens a private copy of the database and its journal. SQLite undoes the commit in that copy. */
int recover_copy(const char *path, sqlite3 **out, struct error *err);
