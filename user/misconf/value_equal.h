/* Compares a setting that was read back with the one that was written, in any spelling. */
#pragma once

#include <stdbool.h>

/* Relative paths start at `directory`. In doubt, the values count as equal. */
bool value_equal(const char *written, const char *read, const char *directory);
