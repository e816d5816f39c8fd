/* The auxiliary vector that the kernel gives a 32-bit or a 64-bit program. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The value of an AT_ type; 0 if the vector lacks it. */
uint64_t auxv_value(const void *vector, size_t size, uint64_t type);
