/* Tells from its file whose Python code is, and what it is for. */
#pragma once

#include "model/stack.h"

/* `file` is as in a traceback: a path, or a name such as "<string>" or "<frozen os>". */
enum code_origin python_origin(const char *file);
/* The same for a program whose files are under `root`. */
enum code_origin python_origin_under(const char *root, const char *file);
/* These are the members of struct language_ops. */
bool python_loads_code(const struct frame *frame);
bool python_owns_module(const char *path);
