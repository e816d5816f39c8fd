/* Is a setting that was read back the one that was written, however the program spells it? */
#pragma once

#include <stdbool.h>

/* Relative names count from `folder`. In doubt, they are the same. */
bool value_equal(const char *written, const char *read, const char *directory);
