#include "campaign/mutant_campaign.h"

#include "campaign/manifest.h"
#include "campaign/results.h"
#include "misconf/observation.h"

static int keep_steps(void *golden, UNUSED struct json_object *task, struct json_object *result,
		      UNUSED struct error *err)
{
	json_append(golden, json_object_get(json_child(result, "steps")));
	return 0;
}

int mutants_self_check(struct campaign_resources *resources, struct json_object **golden,
		       struct error *err)
{
	AUTO_JSON struct json_object *tasks = json_new_array();
	AUTO_JSON struct json_object *runs = json_new_array();
	AUTO(pool_close) struct pool pool = { 0 };

	json_put_string(json_append(tasks, json_new_object()), "task", "self-check");
	if (pool_open(&pool, &resources->setup, 1, err) < 0 ||
	    pool_run_all(&pool, tasks, (struct task_source){ .done = keep_steps, .context = runs },
			 err) < 0)
		return -1;
	if (golden)
		*golden = TAKE(runs);
	return 0;
}

/* Parsers catch most nonsense, so the well-formed mistakes find the most. */
static bool is_promising(struct json_object *spec)
{
	const char *generator = json_text(spec, "generator");

	return strcmp(generator, "Boundary") == 0 || strcmp(generator, "Environment") == 0;
}

int mutants_store(struct json_object *plan, struct store *store, struct error *err)
{
	struct json_object *sites = json_child(plan, "sites"), *trials = json_child(plan, "trials");

	for (size_t i = 0; i < json_count(sites); i++)
		if (store_add_site(store, i, json_at(sites, i),
				   json_object_get_string(json_child(json_at(sites, i), "omitted")),
				   err) < 0)
			return -1;
	for (size_t i = 0; i < 2 * json_count(trials); i++) {
		struct json_object *spec = json_at(trials, i % json_count(trials));
		AUTO_JSON struct json_object *job = json_new_array();

		json_append(job, json_object_get(spec));
		if (is_promising(spec) == (i < json_count(trials)) &&
		    store_add_job(store, job, err) < 0)
			return -1;
	}
	return 0;
}

/* What only a run can show stays in the record. */
static void carry_over(struct json_object *old, struct json_object *record)
{
	static const char *const keys[] = {
		"status",      "duration", "requests",	 "deaths",
		"crash_stack", "hang",	   "hang_stack", "failed_call"
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_child(old, keys[i]))
			json_put(record, keys[i], json_object_get(json_child(old, keys[i])));
}

static int rejudge_trials(const struct campaign_settings *settings, struct results *results,
			  struct json_object *golden, struct error *err)
{
	uint64_t count = 0, changed = 0;

	for (uint64_t last = 0;; count++) {
		AUTO_FREE char *after = xformat("%" PRIu64, last);
		AUTO_JSON struct json_object *row = NULL;

		if (store_one(results->store, QUERY_TRIAL_AFTER, after, &row, err) < 0)
			return -1;
		if (!row)
			break;

		struct json_object *spec = json_child(row, "spec");
		struct json_object *record = reaction_judge(settings->target, golden, spec,
							    json_child(spec, "reaction"));
		struct json_object *old = json_child(row, "record");
		bool same = strcmp(json_text(old, "verdict"), json_text(record, "verdict")) == 0;

		carry_over(old, record);
		json_put(row, "record", record);
		json_put_bool(row, "confirmed", same && json_flag(row, "confirmed"));
		changed += !same;
		last = json_number(row, "id");
		if (results_take_rejudged(results, row, err) < 0)
			return -1;
	}
	settings->say("judged %" PRIu64 " trial%s again; %" PRIu64 " verdict%s changed", count,
		      plural(count), changed, plural(changed));
	return store_flush(results->store, err);
}

int mutants_rejudge(const struct campaign_settings *settings, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO_JSON struct json_object *identity = NULL;
	AUTO_JSON struct json_object *golden = NULL;

	if (store_open_write(settings->directory, &store, err) < 0)
		return -1;
	if (!store_has_plan(store))
		return error_set(err, "%s holds no campaign to judge again", settings->directory);
	if (store_get(store, "campaign", &identity, err) < 0 ||
	    manifest_adopt_judging(identity, settings, err) < 0 ||
	    store_get(store, "golden", &golden, err) < 0 ||
	    reaction_check_oracles(settings->target, json_at(golden, 0), err) < 0 ||
	    store_set(store, "campaign", identity, err) < 0)
		return -1;
	return rejudge_trials(settings, &(struct results){ .store = store }, golden, err);
}
