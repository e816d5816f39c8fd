/* Decides which mounts make up a sandbox's root file system. */
#pragma once

#include "sandbox/state.h"

/* Called once for each sandbox, after `lacks_xattrs` is known. */
int layers_plan(struct sandbox *sandbox, struct error *err);
/* The layer that shows a path of the sandbox. */
struct layer *layers_find(const struct sandbox *sandbox, const char *name);
/* The machine's path for a path of the sandbox that lies in the layer, and the reverse. */
char *layer_source_path(const struct layer *layer, const char *name);
char *layer_sandbox_path(const struct layer *layer, const char *source);
/* The sandbox's paths of the machine's file `info`, as in hard_links_find. Returns the same. */
bool layer_link_names(const struct sandbox *sandbox, const struct layer *layer,
		      const struct stat *info, struct strings *out);
void layers_free(struct sandbox *sandbox);
