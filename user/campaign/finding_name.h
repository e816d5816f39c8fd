/* The ways in which a user names a trial or a finding. */
#pragma once

#include "model/trial_result.h"
#include "store/store.h"

/*
 * `name` is a trial's id or name, a finding's id, or a finding's number in the report, as "#3". A
 * finding stands for its best trial. `out` starts zeroed, and needs freeing even after a failure.
 */
int result_named(struct store *store, const char *directory, const char *name,
		 struct trial_result *out, struct error *err);
