#include "campaign/campaign.h"

#include "base/clock.h"
#include "base/progress.h"
#include "campaign/manifest.h"
#include "campaign/plan.h"
#include "campaign/results.h"
#include "campaign/shard.h"

#include <malloc.h>
#include <sys/param.h>

/* What confirming a finding takes, in runs of its trial: with longer limits, and under strace. */
#define CONFIRMATION_RUNS 5

struct campaign {
	const struct campaign_settings *settings;
	struct campaign_resources resources;
	struct results results;
	struct progress progress;
	uint64_t last_job; /* that was handed out */
	uint64_t start_ns;
	uint64_t reserve_ns; /* of the budget, for confirming what was found so far */
	bool out_of_time;
};

static const char *subject(const struct campaign *campaign)
{
	return campaign->settings->mutants ? "mutant" : "fault";
}

static void campaign_close(struct campaign *campaign)
{
	progress_clear(&campaign->progress);
	resources_close(&campaign->resources);
	symbols_free_at(&campaign->results.symbols);
	store_close_at(&campaign->results.store);
}

static int update_reserve(struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	uint64_t once = 0;

	if (settings->schedule.budget_ns &&
	    job_queue_unconfirmed_ns(campaign->results.store, &once, err) < 0)
		return -1;
	campaign->reserve_ns =
		MIN(once * CONFIRMATION_RUNS / settings->jobs, settings->schedule.budget_ns / 2);
	return 0;
}

/* Each run does one job at least, so that the same command always gets further. */
static bool has_time(const struct campaign *campaign)
{
	uint64_t budget = campaign->settings->schedule.budget_ns;

	return !budget || !campaign->last_job ||
	       clock_now() - campaign->start_ns + campaign->reserve_ns < budget;
}

static int next_job(void *context, struct json_object **task, struct error *err)
{
	struct campaign *campaign = context;

	if (job_queue_next(campaign->results.store, campaign->last_job, task, err) < 0)
		return -1;
	if (*task && !has_time(campaign)) {
		campaign->out_of_time = true;
		json_object_put(TAKE(*task));
	} else if (*task) {
		campaign->last_job = json_number(*task, "id");
		json_put_string(*task, "task", "job");
	}
	return 0;
}

static int job_done(void *context, struct json_object *task, struct json_object *result,
		    struct error *err)
{
	struct campaign *campaign = context;
	uint64_t suspects = campaign->results.suspects;

	if (results_take_job(&campaign->results, task, result, err) < 0 ||
	    (campaign->results.suspects > suspects && update_reserve(campaign, err) < 0))
		return -1;
	AUTO_FREE char *note = xformat("%" PRIu64 " suspect", campaign->results.suspects);

	progress_step(&campaign->progress, note);
	return 0;
}

static int run_jobs(struct campaign *campaign, struct error *err)
{
	AUTO_JSON struct json_object *counts = NULL;

	if (job_queue_draw_up(campaign->results.store, campaign->settings->schedule.shard, &counts,
			      err) < 0 ||
	    update_reserve(campaign, err) < 0)
		return -1;
	uint64_t jobs = json_number(counts, "jobs"), finished = json_number(counts, "finished");

	if (finished)
		campaign->settings->say("resuming: %" PRIu64 " of %" PRIu64
					" %ss were tried already",
					finished, jobs, subject(campaign));
	else
		campaign->settings->say("trying %" PRIu64 " %s%s, %" PRIu64 " at a time", jobs,
					subject(campaign), plural(jobs), campaign->settings->jobs);
	progress_start(&campaign->progress, "trials", finished, jobs);
	return pool_run(&campaign->resources.pool,
			(struct task_source){ next_job, job_done, campaign }, err);
}

static int confirmation_done(void *context, struct json_object *task, struct json_object *result,
			     struct error *err)
{
	struct campaign *campaign = context;

	progress_step(&campaign->progress, NULL);
	return results_take_confirmation(&campaign->results, task, result, err);
}

/* A trial that does not repeat loses its verdict, and the defect's next best one gets its turn. */
static int confirm_findings(struct campaign *campaign, struct error *err)
{
	const struct task_source source = { .done = confirmation_done, .context = campaign };

	if (store_flush(campaign->results.store, err) < 0)
		return -1;
	for (bool first = true;; first = false) {
		AUTO_JSON struct json_object *tasks = NULL;

		if (store_all(campaign->results.store, QUERY_UNCONFIRMED, NULL, &tasks, err) < 0)
			return -1;
		if (!json_count(tasks))
			return 0;
		for (size_t i = 0; i < json_count(tasks); i++)
			json_put_string(json_at(tasks, i), "task", "confirm");
		progress_clear(&campaign->progress);
		if (first)
			campaign->settings->say("confirming %zu finding%s", json_count(tasks),
						plural(json_count(tasks)));
		progress_start(&campaign->progress, "confirming", 0, json_count(tasks));
		if (pool_run_all(&campaign->resources.pool, tasks, source, err) < 0)
			return -1;
	}
}

static void announce_engine(const struct campaign *campaign)
{
	const struct campaign_resources *resources = &campaign->resources;

	if (campaign->settings->engine != ENGINE_AUTO)
		return;
	if (resources->setup.ebpf)
		campaign->settings->say(
			"engine ebpf, and ptrace for the trials that eBPF cannot carry out");
	else
		campaign->settings->say("engine ptrace: %s", resources->fallback_reason.message);
}

static int check_stored(struct store *store, const struct campaign_settings *settings,
			struct error *err)
{
	AUTO_JSON struct json_object *stored = NULL;

	if (store_get(store, "campaign", &stored, err) < 0 ||
	    manifest_check(stored, settings, err) < 0)
		return -1;
	return shard_check(store, settings, err);
}

/* Makes the plan, or takes another shard's, or checks that the stored one is of this campaign. */
static int plan(struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	struct store *store = campaign->results.store;
	AUTO(shard_unlock) int turn = -1;
	struct plan_needs needs;

	if ((store_has_plan(store) ? check_stored(store, settings, err)
				   : shard_copy_plan(store, settings, &turn, err)) < 0)
		return -1;
	bool was_planned = store_has_plan(store);

	resources_open(&campaign->resources, settings);
	if (!was_planned && planning_store(settings, &campaign->resources, store, err) < 0)
		return -1;
	shard_unlock(&turn);
	if (planning_needs(store, &needs, err) < 0)
		return -1;
	campaign->resources.setup.profile_ns = needs.profile_ns;
	return was_planned ? resources_load_engine(&campaign->resources, &needs.calls,
						   needs.max_rules, err)
			   : 0;
}

static int announce_plan(const struct campaign *campaign, struct error *err)
{
	AUTO_JSON struct json_object *counts = NULL;

	if (store_one(campaign->results.store, QUERY_PROGRESS, NULL, &counts, err) < 0)
		return -1;
	campaign->settings->say("%s has a plan of %" PRIu64 " %s%s", campaign->settings->directory,
				json_number(counts, "jobs"), subject(campaign),
				plural(json_number(counts, "jobs")));
	return 0;
}

static int note_budget(struct campaign *campaign, struct error *err)
{
	double seconds = clock_seconds(campaign->settings->schedule.budget_ns);
	AUTO_JSON struct json_object *value = json_object_new_double(seconds);

	if (!campaign->out_of_time)
		return 0;
	progress_clear(&campaign->progress);
	campaign->settings->say("the budget is spent; the same command goes on from here");
	return store_set(campaign->results.store, "budget", value, err);
}

/* The store has it all now, and each trial's fork would pay for the memory. */
static void free_plan_memory(const struct campaign_settings *settings)
{
	if (settings->plan.faults)
		errorload_free(settings->plan.faults);
	malloc_trim(0);
}

int campaign_run(const struct campaign_settings *settings, struct error *err)
{
	AUTO(campaign_close)
	struct campaign campaign = { .settings = settings, .start_ns = clock_now() };

	campaign.results.symbols = symbols_new(settings->target->root);
	if (store_open_write(settings->directory, &campaign.results.store, err) < 0 ||
	    plan(&campaign, err) < 0)
		return -1;
	if (settings->schedule.plan_only)
		return announce_plan(&campaign, err);
	announce_engine(&campaign);
	free_plan_memory(settings);
	if (resources_start_workers(&campaign.resources, err) < 0)
		return -1;
	if (run_jobs(&campaign, err) == 0 && confirm_findings(&campaign, err) == 0 &&
	    note_budget(&campaign, err) == 0)
		return store_flush(campaign.results.store, err);
	store_flush(campaign.results.store, &(struct error){ 0 });
	return -1;
}

int campaign_profile(const struct campaign_settings *settings, struct profile *out,
		     struct error *err)
{
	AUTO(symbols_free_at) struct symbols *symbols = symbols_new(settings->target->root);
	AUTO(resources_close) struct campaign_resources resources = { 0 };

	resources_open(&resources, settings);
	if (resources_profile(&resources, &settings->plan, out, err) < 0)
		return -1;
	VEC_EACH(site, &out->sites) {
		site->omitted = copy_or_null(site_plan_omits(site, &settings->plan));
		symbolize_backtrace(symbols, &site->stack);
	}
	return 0;
}
