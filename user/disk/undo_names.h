/* Takes back the logged operations that changed names. */
#pragma once

#include "base/error.h"
#include "disk/file_log.h"

/* Undoes those that are not committed, the last one first. No process may be using the files. */
int undo_names(struct file_log *log, struct error *err);
