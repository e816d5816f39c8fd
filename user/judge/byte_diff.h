/* Compares a binary or a very large content with those of the golden runs. */
#pragma once

#include "model/run_result.h"

/* As output_diff_compare. */
char *byte_diff_compare(const struct artifact *const *goldens, size_t count,
			const struct artifact *trial);
