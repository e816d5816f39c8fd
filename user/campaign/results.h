/* Puts the workers' results into the store, and tells which defect each finding shows. */
#pragma once

#include "stack/symbols.h"
#include "store/queries.h"

struct results {
	struct store *store;
	struct symbols *symbols;
	uint64_t suspects; /* trials with a finding's verdict, so far in this run */
};

/* See worker.h for the tasks and their results. */
int results_take_job(struct results *results, struct json_object *task, struct json_object *result,
		     struct error *err);
int results_take_confirmation(struct results *results, struct json_object *task,
			      struct json_object *result, struct error *err);
/* Takes a row of QUERY_TRIAL_AFTER that has a new record. */
int results_take_rejudged(struct results *results, struct json_object *stored, struct error *err);
/* Replaces the stack under `key`, if there is one, by the same with names. */
void results_name_frames(struct symbols *symbols, struct json_object *object, const char *key);
/* The same for every stack of a record. */
void results_name_trial(struct symbols *symbols, struct json_object *record);
