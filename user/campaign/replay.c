#include "campaign/manifest.h"
#include "campaign/plan.h"
#include "campaign/results.h"

/* What the store knows of the trial, and of how its campaign was run. */
struct stored {
	struct json_object *campaign, *trial;
	struct plan_needs needs;
};

static void stored_free(struct stored *stored)
{
	json_object_put(stored->campaign);
	json_object_put(stored->trial);
}

static int look_up(const char *directory, const char *id, struct stored *out, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;

	if (store_open_snapshot(directory, &store, err) < 0 ||
	    store_get(store, "campaign", &out->campaign, err) < 0 ||
	    store_one(store, QUERY_TRIAL, id, &out->trial, err) < 0 ||
	    planning_needs(store, &out->needs, err) < 0)
		return -1;
	if (out->trial)
		return 0;
	error_fill(err, ENOENT, "%s has no trial or finding \"%s\"", directory, id);
	return error_hint(err, "`sysfault report --format jsonl` lists the trials");
}

/* Only this trial's calls, since each costs time to attach to. */
static int calls_of(struct json_object *spec, struct call_set *out, struct error *err)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	struct json_object *entries = json_child(spec, "rules");

	for (size_t i = 0; i < json_count(entries); i++)
		if (!ruleset_add(&rules, json_text(json_at(entries, i), "rule"), SPELLING_LOOSE,
				 "the stored rule", err))
			return -1;
	*out = ruleset_calls(&rules);
	return rules.rules.count ? 0 : error_set(err, "the stored trial has no rule");
}

static int keep_result(void *out, UNUSED struct json_object *task, struct json_object *result,
		       UNUSED struct error *err)
{
	*(struct json_object **)out = json_object_get(json_at(json_child(result, "results"), 0));
	return 0;
}

static int run_stored(const struct campaign_settings *settings, const struct stored *stored,
		      struct json_object **out, struct error *err)
{
	AUTO_JSON struct json_object *tasks = json_new_array();
	AUTO(resources_close) struct campaign_resources resources = { 0 };
	struct json_object *spec = json_child(stored->trial, "spec");
	struct call_set calls = { 0 };

	json_put_string(json_append(tasks, json_object_get(stored->trial)), "task", "replay");
	resources_open(&resources, settings);
	resources.setup.profile_ns = stored->needs.profile_ns;
	resources.setup.of_config = json_child(spec, "mutant");
	if ((!resources.setup.of_config && calls_of(spec, &calls, err) < 0) ||
	    resources_load_engine(&resources, &calls, stored->needs.max_rules, err) < 0 ||
	    resources_start_workers(&resources, err) < 0)
		return -1;
	return pool_run_all(&resources.pool, tasks,
			    (struct task_source){ .done = keep_result, .context = out }, err);
}

int campaign_replay(const char *directory, const char *id, const enum engine_choice *engine,
		    struct json_object **out, struct error *err)
{
	struct campaign_settings settings = { .directory = directory, .jobs = 1 };
	AUTO(stored_free) struct stored stored = { 0 };
	AUTO(target_free) struct target target = { 0 };

	if (look_up(directory, id, &stored, err) < 0 ||
	    manifest_restore(stored.campaign, &target, &settings, err) < 0)
		return -1;
	if (engine && !json_child(json_child(stored.trial, "spec"), "mutant"))
		settings.engine = *engine;
	if (run_stored(&settings, &stored, out, err) < 0)
		return -1;

	AUTO(symbols_free_at) struct symbols *symbols = symbols_new(target.root);
	struct json_object *record = json_child(*out, "record");

	json_put_u64(record, "id", json_number(stored.trial, "id"));
	results_name_trial(symbols, record);
	json_put_string(*out, "name", target.name);
	json_put(*out, "stored", json_object_get(json_child(stored.trial, "record")));
	return 0;
}
