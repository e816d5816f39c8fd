/* The overlay of a writable layer. `uppers` is the directory that holds the changes of all layers.
 */
#pragma once

#include "sandbox/state.h"

struct overlay_homes {
	int uppers;
	int base; /* the `uppers` of an earlier run, which lie under this run's; or -1 */
};

/* These return -1 and set errno. The first makes the directories, and the copies in them. */
int overlay_prepare(const struct sandbox *sandbox, const struct layer *layer,
		    struct overlay_homes homes);
int overlay_mount(const struct sandbox *sandbox, const struct layer *layer,
		  struct overlay_homes homes, const char *point);
/* The directory with the files that the run has changed, and the marks of removed ones. */
int overlay_open_upper(const struct sandbox *sandbox, const struct layer *layer, int uppers);
/* Whether a directory in there was made anew, or renamed to its place. */
bool overlay_hides_lower(int directory);
/* The directory with the content that the names of a file share, if the layer is `indexed`. */
int overlay_open_index(const struct sandbox *sandbox, const struct layer *layer, int uppers);
/* Opens the machine's file for which an entry of that directory stands, or returns -1. */
int overlay_open_origin(const struct layer *layer, const char *entry);
