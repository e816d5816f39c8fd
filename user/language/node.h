/* What other parts need to know of Node. */
#pragma once

#include "model/stack.h"

/* Whose code a file is, by the name that a stack trace gives it. */
enum code_origin node_origin(const char *file);
