/* What can be asked of a store. */
#pragma once

#include "store/store.h"

/* Each row comes as an object with the keys that are named here. */
enum query {
	QUERY_SETTING,	/* of a key: value */
	QUERY_SITE,	/* of an id: site */
	QUERY_PROGRESS, /* jobs, finished, planned (trials of the jobs that were run) */
	QUERY_DAMAGE,	/* no row if the store is sound: what */
	/*
	 * By subject, which is a call or an option: count, with the verdict of those trials or the
	 * state of those sites ("faulted", "not_triggered", "not_reached" or why omitted).
	 */
	QUERY_TALLIES,
	QUERY_LEFT_OUT,	   /* id, trials, why */
	QUERY_TRIALS,	   /* record, defect, stdout, stderr */
	QUERY_TRIAL,	   /* of an id, a name or a finding's id: id, spec, record */
	QUERY_TRIAL_AFTER, /* of an id: id, spec, record, confirmed, stdout, stderr */
	QUERY_UNCONFIRMED, /* the best trial of each defect that has no confirmed one: id, spec,
			      record, defect */
	QUERY_FINDINGS, /* worst first: defect, trials, sites, confirmed, record, stdout, stderr */
	QUERY_MUTANTS,	/* of a defect, its first dozen: id, text */
};

struct row_sink {
	int (*take)(void *context, struct json_object *row, struct error *err);
	void *context;
};

/* `argument` is NULL for a query that takes none. */
int store_each(struct store *store, enum query query, const char *argument, struct row_sink sink,
	       struct error *err);
/* An array of all rows. */
int store_all(struct store *store, enum query query, const char *argument, struct json_object **out,
	      struct error *err);
/* The first row, or NULL if there is none. */
int store_one(struct store *store, enum query query, const char *argument, struct json_object **out,
	      struct error *err);
