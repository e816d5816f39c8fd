/* Compares findings with those that were accepted before, so that only new ones fail a run. */
#pragma once

#include "report/summary.h"
#include "store/store.h"

/*
 * `path` is a campaign's directory, a file of accepted findings, or a JSON report. `out` starts
 * zeroed, and needs known_list_free even after a failure.
 */
int known_read(const char *path, struct known_list *out, struct error *err);
/*
 * Marks the summary's findings that are known, and fills its `fixed` and `unseen` lists. `store`
 * is NULL for imported results.
 */
int known_apply(const struct known_list *known, struct store *store, struct summary *summary,
		struct error *err);
/* Appends the summary's findings, and the known findings that the campaign did not look for. */
void known_collect(const struct summary *summary, struct known_list *out);
