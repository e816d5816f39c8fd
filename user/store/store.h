/* A campaign's SQLite database. It holds whole jobs only, whenever its writer is killed. */
#pragma once

#include "base/codec.h"

#define STORE_FILE "campaign.db"
#define STORE_VERSION 1

struct store;

/* For reading, also while a campaign runs. It shows the campaign as it is now. */
int store_open_snapshot(const char *directory, struct store **out, struct error *err);
/* The same for a quick look, during which a running campaign has to wait. */
int store_open_read(const char *directory, struct store **out, struct error *err);
/* For running: makes the folder if need be, and locks it. store_begin_plan makes the database. */
int store_open_write(const char *directory, struct store **out, struct error *err);
bool store_has_plan(const struct store *store);
/* A claimed folder that was made for nothing is removed again. */
void store_close(struct store *store);
DEFINE_AUTO(struct store *, store_close)

/* The plan is stored whole or not at all. */
int store_begin_plan(struct store *store, struct error *err);
int store_set(struct store *store, const char *key, struct json_object *value, struct error *err);
/* NULL if there is no such setting. */
int store_get(struct store *store, const char *key, struct json_object **out, struct error *err);
/* Leaves `out` zeroed if there is no such setting. */
int store_get_setting(struct store *store, const char *key, const struct codec *codec, void *out,
		      struct error *err);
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
