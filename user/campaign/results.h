/* Puts the workers' results into the store, and assigns each trial to its finding. */
#pragma once

#include "stack/symbols.h"
#include "store/write.h"
#include "target/target.h"

struct results {
	struct store *store;
	struct symbols *symbols;     /* NULL if the stacks are symbolized already */
	const struct target *target; /* NULL if no source lines are to be read */
};

/*
 * Adds or replaces the trial's result, which it completes. `uncovered` may be NULL; otherwise
 * `added` gets the ids of those that are new to the plan.
 */
int results_store(const struct results *results, const struct trial_spec *spec,
		  struct trial_result *result, const struct trial_specs *uncovered,
		  struct trial_ids *added, struct error *err);

void trial_result_symbolize(struct symbols *symbols, struct trial_result *result);
