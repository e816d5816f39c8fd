/* Collects, from the ptrace engine's events, the files that a run executes, reads or looks up. */
#pragma once

#include "base/map.h"
#include "model/event.h"
#include "model/input_files.h"

/* A zeroed one needs only `out`, which gets each file's path and use. */
struct file_access_log {
	struct input_files *out;
	struct map index;    /* into `out`, plus one, by the hash of the path */
	struct map written;  /* the hashes of the paths whose content the run itself provides */
	struct map appended; /* and of the other paths that it opened only for writing */
};

/* The calls that the engine must record. */
struct call_set file_access_calls(void);
void file_access_take(struct file_access_log *log, const struct event *event);
/* For what sysfault itself does for the target. `path` is absolute, or within the current
 * directory. */
void file_access_add(struct file_access_log *log, const char *path, enum input_use use);
void file_access_add_written(struct file_access_log *log, const char *path);
