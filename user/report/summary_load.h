/* Fills a summary from a campaign's store. */
#pragma once

#include "report/summary.h"
#include "store/store.h"

/*
 * `store` was opened from `directory`. `out` starts zeroed, and needs summary_free even after a
 * failure.
 */
int summary_load(struct store *store, const char *directory, struct summary *out,
		 struct error *err);
