/* What eBPF needs to know of a process that python_language has opened. */
#pragma once

#include "python_abi.h"

#include <stdbool.h>

/* `state` is the language's. Returns false if this build of CPython cannot be read. */
bool python_layout_for_copies(const void *state, struct sf_python_layout *out);
