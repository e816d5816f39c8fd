/* The names of the flags and constants that a call log spells out. */
#pragma once

#include "base/text.h"

/*
 * `kind` is a letter: O for the flags of open, R for access, T for the AT_ flags, N for renameat2,
 * W for whence, C for fcntl, K for flock, D for a socket's domain and Y for its type. Returns
 * false, and adds nothing, for any other.
 */
bool log_constant(struct text *out, char kind, uint32_t value);
