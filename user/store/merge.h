/* Carrying a plan, or the results of its trials, from one store to another. */
#pragma once

#include "store/store.h"

/* `to` is claimed, and has no plan yet. The caller may add settings, and calls store_end_plan. */
int merge_plan(struct store *to, struct store *from, struct error *err);
/* Both have the same plan. What `to` has already stays, unless `from` has confirmed it since. */
int merge_results(struct store *to, struct store *from, struct error *err);
/* Joins the defects that several stores found, and commits. */
int merge_finish(struct store *to, struct error *err);
