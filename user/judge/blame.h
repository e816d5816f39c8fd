/* Finds, in a run's history, the operations that a loss of data comes from. Each may give NULL. */
#pragma once

#include "model/file_history.h"

/* A zeroed one lets every operation pass. */
struct blame_filter {
	uint64_t file;	 /* only operations on this one */
	bool in_request; /* only truncations and renames, and only during a named step */
};

/* The first operation that took the old content from this name, and was not lost itself. */
const struct file_op *blame_destroyer(const struct file_history *history, const char *name);
/* Where a rename has put the old file of this name, if nothing has touched it since. */
const char *blame_moved_to(const struct file_history *history, const char *name);
/*
 * The last operation that destroyed old data and whose new content is not all there: a truncation
 * that was never refilled, or a rename or an overwrite that outlasted the writes before it.
 */
const struct file_op *blame_unfinished(const struct file_history *history,
				       struct blame_filter filter);
/* The first operation, on a file that the line names, that was lost or left the file empty. */
const struct file_op *blame_named(const struct file_history *history, const char *line);
/*
 * The next write after `previous` (the first after NULL) that may have carried the destroyed
 * content elsewhere: one between the reading of the file and its destruction.
 */
const struct file_op *blame_next_successor(const struct file_history *history,
					   const struct file_op *destroyer,
					   const struct file_op *previous);
/* The lost operation that best explains why the file with this name is not as it was reported. */
const struct file_op *blame_lost_file(const struct file_history *history, const char *name);
/* The same for a request that was acknowledged; for 0, the last operation that was lost. */
const struct file_op *blame_lost_request(const struct file_history *history, uint64_t request);
