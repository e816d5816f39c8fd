/*
 * Pairs the files of different runs whose names vary, as those with a date, a pid or a random part
 * do. Each such file is renamed to a pattern, such as "backup*.tar", which is the same in all runs.
 * Either function starts again from the real names, so it may be called when golden runs have been
 * added.
 */
#pragma once

#include "base/map.h"
#include "model/run_result.h"

/* What the varying names of the golden runs have in common. A zeroed one pairs nothing. */
struct name_patterns {
	struct map fixed_parts;
};

/* Learns the patterns, and pairs the other sets with the first. */
void names_pair_goldens(struct file_set *const *goldens, size_t count, struct name_patterns *out);
/* Pairs `files` with the first golden set. The paths in `history`, which may be NULL, follow. */
void names_pair(const struct name_patterns *patterns, const struct file_set *golden,
		struct file_set *files, struct file_history *history);
void name_patterns_free(struct name_patterns *patterns);
