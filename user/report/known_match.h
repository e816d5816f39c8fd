/* Pairs a campaign's findings with the entries of a list of known ones. */
#pragma once

#include "report/reach.h"
#include "report/summary.h"

/*
 * Sets `known` and `note` of the findings that match, and `seen[i]` if entry i does. `store` is
 * NULL for imported results.
 */
int known_match(const struct known_list *known, struct store *store, const struct reach *reach,
		struct summary *summary, bool *seen, struct error *err);
