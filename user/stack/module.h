/* The functions of one program or library, from whichever tables its language has. */
#pragma once

#include "model/backtrace.h"

struct module;

/* Reads nothing until it is asked. `path` lies under `root`, which must outlast the module. */
struct module *module_new(const char *root, const char *path);
void module_free(struct module *module);

enum language module_language(struct module *module);
/* How far the Go function at the offset has lowered the stack pointer; -1 for other code. */
int module_go_frame_size(struct module *module, uint64_t offset);
/*
 * The functions at an offset, the inlined ones first; at least one frame, which may have no name.
 * The frames have no module or offset, and their origins are those that names and files show.
 * Go's frames always have lines. The result lasts as long as the module.
 */
const struct backtrace *module_describe(struct module *module, uint64_t offset, bool with_lines);
