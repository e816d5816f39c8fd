/* A campaign's SQLite database. It holds whole jobs only, whenever its writer is killed. */
#pragma once

#include "base/json_write.h"

#define STORE_FILE "campaign.db"
#define STORE_VERSION 1

struct store;

/* For reading, also while a campaign runs. It shows the campaign as it is now. */
int store_open(const char *folder, struct store **out, struct error *err);
/* For running: makes the folder if need be, and locks it. The database is made by store_begin_plan.
 */
int store_claim(const char *folder, struct store **out, struct error *err);
bool store_has_plan(const struct store *store);
/* A claimed folder that was made for nothing is removed again. */
void store_close(struct store *store);
DEFINE_AUTO(struct store *, store_close)

/* The plan is stored whole or not at all. */
int store_begin_plan(struct store *store, struct error *err);
int store_set(struct store *store, const char *key, struct json_object *value, struct error *err);
/* `omitted` says why the site gets no trial, or is NULL. */
int store_add_site(struct store *store, uint64_t id, struct json_object *site, const char *omitted,
		   struct error *err);
/* A job's id is that of its first trial, and the others follow on. */
int store_add_job(struct store *store, struct json_object *trials, struct error *err);
int store_end_plan(struct store *store, struct error *err);

/* One trial that was run. */
struct trial_row {
	uint64_t id;
	struct json_object *spec, *record;
	const char *out, *err;
	/* NULL unless it is a finding. Trials that share `place` or `object` get the same `defect`.
	 */
	const char *defect, *place, *object;
	int rank;
	bool confirmed;
};

/* `left_out` says why the job was not run, or is NULL. */
int store_finish_job(struct store *store, uint64_t job, const struct trial_row *trials,
		     size_t count, const char *left_out, struct error *err);
int store_replace_trial(struct store *store, const struct trial_row *trial, struct error *err);
/* Those two commit a few times a second at most. This commits what they have left. */
int store_flush(struct store *store, struct error *err);

/* What can be asked. Each row comes as an object with the keys that are named here. */
enum query {
	QUERY_SETTING,	   /* of a key: value */
	QUERY_SITE,	   /* of an id: site */
	QUERY_NEXT_JOB,	   /* after an id: id, trials */
	QUERY_PROGRESS,	   /* jobs, finished, planned (trials of the jobs that were run) */
	QUERY_COVERAGE,	   /* state ("faulted", "not_reached" or why omitted), count */
	QUERY_LEFT_OUT,	   /* id, trials, why */
	QUERY_VERDICTS,	   /* verdict, count */
	QUERY_TRIALS,	   /* record, defect, stdout, stderr */
	QUERY_TRIAL,	   /* of an id, a name or a finding's id: id, spec, record */
	QUERY_UNCONFIRMED, /* the best trial of each defect that has no confirmed one: id, spec,
			      record, defect */
	QUERY_FINDINGS, /* worst first: defect, trials, sites, confirmed, record, stdout, stderr */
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
