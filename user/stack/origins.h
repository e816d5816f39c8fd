/* The origins of Go's and Rust's frames that only the neighbouring frames show. */
#pragma once

#include "model/backtrace.h"

/* Corrects a symbolized stack. */
void origins_settle(struct backtrace *stack);
