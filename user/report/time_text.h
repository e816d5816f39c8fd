/* Lengths of time, rounded for a reader. */
#pragma once

#include "syscall/names.h"

/* "0.4 ms", "250 ms", "1.5 s", "12 min 5 s" or "1 h 30 min". */
struct label time_label(uint64_t ns);
