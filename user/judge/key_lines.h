/* Chooses the few lines of a run's new output that say what went wrong. */
#pragma once

#include "base/vec.h"

#define MAX_KEY_LINES 6

/*
 * Adds the chosen lines to `out`, which starts empty, in their order and each message once. Returns
 * the most telling one, which is an item of `texts`; NULL if there are no lines. `certain` is NULL,
 * or an item of `texts` that is known to be the most telling.
 */
const char *key_lines_choose(const struct strings *texts, const char *certain, struct strings *out);

/* Whether two lines differ only in their numbers and times, or in a logger's prefix. */
bool is_same_message(const char *one, const char *other);
/* Whether the line is only a rule, a banner or a dump, and no sentence. */
bool is_decoration(const char *line);
