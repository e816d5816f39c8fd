/* A campaign's results as one JSON document, from which every format is made. */
#pragma once

#include "model/verdict.h"
#include "store/store.h"

#define REPORT_FORMAT "sysfault-report"
#define REPORT_VERSION 1

/* Of the store that was opened from `folder`. */
int summary_make(struct store *store, const char *directory, struct json_object **out,
		 struct error *err);

/* For results that come from elsewhere: an empty summary, and the ways to fill it. */
struct json_object *summary_new(const char *kind, const char *target, const char *command);
void summary_count(struct json_object *summary, const char *subject, enum verdict verdict,
		   uint64_t trials);
/* `record` is of the trial that shows it best. Returns the finding. */
struct json_object *summary_add_finding(struct json_object *summary, const char *id,
					struct json_object *record);

bool summary_is_misconf(struct json_object *summary);
/* These take a summary, or one entry of its "coverage". */
uint64_t summary_trials(struct json_object *tally, enum verdict verdict);
/* The trials whose fault reached the program. */
uint64_t summary_tested(struct json_object *tally);
/* The verdict's share of all of a summary's trials. */
double summary_percent(struct json_object *summary, enum verdict verdict);
