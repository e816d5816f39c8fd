/* Names the package that a frame's code comes from. */
#pragma once

#include "model/stack.h"

/* A new string such as "flask", "github.com/lib/pq", "libssl" or "the JDK". */
char *frame_package(const struct frame *frame);
