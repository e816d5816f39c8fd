/* The ptrace engine. It needs no root, and what it starts dies with it. What it attaches to lives
 * on. */
#pragma once

#include "engine/engine.h"

struct engine *tracer_open(void) __attribute__((returns_nonnull));
