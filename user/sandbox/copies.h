/* Fills a layer's upper directory with the files that copy_plan.h has chosen. */
#pragma once

#include "sandbox/state.h"

/* Makes the directory `upper`, with the mode and owner of the layer. Returns -1 and sets errno. */
int copies_make(const struct sandbox *sandbox, const struct layer *layer, const char *upper);
