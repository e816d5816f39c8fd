/* Comparing what can only be compared by its size. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether the size is about that of golden runs which have from `min` to `max`. */
bool size_fits(uint64_t size, uint64_t min, uint64_t max);
/* A new phrase for a content that differs, such as "is empty, where ...". */
char *describe_size(uint64_t size, uint64_t golden);
