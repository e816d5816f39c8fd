/* Is a setting that was read back the one that was written, however the program spells it? */
#pragma once

#include <stdbool.h>

/* Relative names count from `folder`. In doubt, they are the same. */
bool same_value(const char *written, const char *read, const char *folder);
