/* Storing what became of the plan's trials. Each function is one change; see store_flush. */
#pragma once

#include "model/finding.h"
#include "store/plan.h"

struct trial_row {
	const struct trial_spec *spec;
	/* If its `finding` is set, the trial joins that finding too. */
	const struct trial_result *result;
	const struct finding_keys *keys;     /* NULL unless the verdict is a finding */
	const struct trial_specs *uncovered; /* may be NULL */
};

/* Adds or replaces a result. `added`, needed only with `uncovered`, gets the ids of new trials. */
int store_put_result(struct store *store, const struct trial_row *row, struct trial_ids *added,
		     struct error *err);
/* The named engine cannot inject the trial. Its follow-ups are left out with it. */
int store_leave_out(struct store *store, uint64_t id, const char *reason, struct error *err);
/* sysfault failed to run the trial. */
int store_mark_failed(struct store *store, uint64_t id, const char *reason, struct error *err);

/* Makes one finding of all those that share a key with the trial. Part of the caller's change. */
int store_join_findings(struct store *store, uint64_t trial, struct error *err);
