/* Copies a plan, or the results of its trials, from one store to another. */
#pragma once

#include "store/store.h"

/*
 * Copies the initial plan to a store that is open for writing and has none. The caller may add
 * settings, and calls store_end_plan.
 */
int merge_plan(struct store *to, struct store *from, struct error *err);
/*
 * Both have the same initial plan. Uncovered trials are matched by their keys. A result that `to`
 * has already stays, unless `from` has confirmed it since.
 */
int merge_results(struct store *to, struct store *from, struct error *err);
/* Joins the findings that several stores have in common, and commits. */
int merge_finish(struct store *to, struct error *err);
