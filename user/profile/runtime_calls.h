/* Tells the calls that a language's runtime makes for itself from those of its program. */
#pragma once

#include "model/event.h"

/* A file that the program writes, or one under its directory. `traits` are enum trait. */
bool is_data_file(const char *path, unsigned traits, const char *directory);
/* Start-up, imports, memory, the runtime's own threads, and shutdown. The call has a stack. */
bool is_runtime_call(const struct event *call, unsigned traits, const char *directory);
