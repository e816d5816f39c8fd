/*
 * The ptrace engine. It needs no root. Processes that it starts are killed when it closes or dies;
 * processes that it attaches to keep running.
 */
#pragma once

#include "engine/engine.h"

struct engine *tracer_open(void) __attribute__((returns_nonnull));
