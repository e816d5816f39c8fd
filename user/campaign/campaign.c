#include "campaign/campaign.h"

#include "campaign/confirm.h"
#include "campaign/directory.h"
#include "campaign/initial_runs.h"
#include "campaign/kept.h"
#include "campaign/manifest.h"
#include "campaign/plan.h"
#include "campaign/shard.h"
#include "campaign/trial_queue.h"
#include "sources/registry.h"
#include "store/plan.h"
#include "store/read.h"
#include "store/settings.h"
#include "trial/description.h"

#include <inttypes.h>
#include <malloc.h>

struct campaign {
	const struct campaign_settings *settings;
	struct campaign_resources resources;
	struct results results;
	uint64_t start_ns;
};

static void campaign_close(struct campaign *campaign)
{
	resources_close(&campaign->resources);
	symbols_free_at(&campaign->results.symbols);
	store_close_at(&campaign->results.store);
}

/* Fails, and leaves the directory as it is, unless its results still hold for this command. */
static int resume(struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	struct store *store = campaign->results.store;
	AUTO(input_files_free) struct input_files unrecorded = { 0 };
	AUTO_FREE char *not_covered = NULL;

	if (manifest_check(store, settings->directory, settings, err) < 0 ||
	    shard_check(store, settings, err) < 0 ||
	    initial_runs_check_inputs(settings, &campaign->resources, store, settings->directory,
				      &unrecorded, err) < 0)
		return -1;
	if (store_get_text(store, SETTING_NOT_COVERED, &not_covered, err) < 0)
		return -1;
	if (!not_covered && strcmp(settings->kind, CAMPAIGN_SYSCALLS) == 0)
		settings->log(
			"an earlier version planned this campaign, and did not judge the data "
			"of its trials%s; --fresh does",
			plan_has_kind(&settings->plan, FAULT_KILL) ? " or try kills and power cuts"
								   : "");
	if (unrecorded.host &&
	    store_set(store, SETTING_INPUTS, &input_files_codec, &unrecorded, err) < 0)
		return -1;
	return store_flush(store, err);
}

static int load_engine_for_stored_plan(struct campaign *campaign, struct error *err)
{
	struct plan_needs needs = { 0 };

	if (plan_restore_needs(campaign->results.store, &campaign->resources.env, &needs, err) < 0)
		return -1;
	return resources_load_engine(&campaign->resources, &needs, err);
}

/* Resumes the stored plan, copies another shard's, or creates one. */
static int get_plan(struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	struct store *store = campaign->results.store;
	AUTO(shard_unlock) int lock_fd = -1;

	if ((store_has_plan(store)
		     ? resume(campaign, err)
		     : shard_copy_plan(store, settings, &campaign->resources, &lock_fd, err)) < 0)
		return -1;
	if (!store_has_plan(store))
		return plan_create(settings, &campaign->resources, store, err);
	shard_unlock(&lock_fd);
	return load_engine_for_stored_plan(campaign, err);
}

static int announce_plan(const struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	struct store_progress progress = { 0 };

	if (store_progress(campaign->results.store, &progress, err) < 0)
		return -1;
	settings->log("%s has a plan of %" PRIu64 " %s%s", settings->directory, progress.jobs,
		      describe_terms(source_of_campaign(settings->kind)->describe)->fault,
		      plural(progress.jobs));
	return 0;
}

static void announce_engine(const struct campaign *campaign)
{
	const struct campaign_resources *resources = &campaign->resources;

	if (campaign->settings->engine != ENGINE_AUTO)
		return;
	if (resources->env.ebpf)
		campaign->settings->log(
			"engine ebpf, and ptrace for the trials that eBPF cannot carry out");
	else
		campaign->settings->log("engine ptrace: %s", resources->fallback_reason.message);
}

/* The store has it all now, and each trial's fork would pay for the memory. */
static void free_plan_memory(const struct campaign_settings *settings)
{
	if (settings->plan.faults)
		errorload_free(settings->plan.faults);
	malloc_trim(0);
}

static int run_trials(struct campaign *campaign, struct error *err)
{
	const struct campaign_settings *settings = campaign->settings;
	struct pool *pool = &campaign->resources.pool;
	bool out_of_time = false;

	if (trial_queue_run(settings, pool, &campaign->results, campaign->start_ns, &out_of_time,
			    err) < 0 ||
	    confirm_findings(settings, pool, &campaign->results, err) < 0)
		return -1;
	if (!out_of_time)
		return 0;
	settings->log("the budget is spent; the same command %sgoes on from here",
		      settings->schedule.fresh ? "without --fresh " : "");
	return store_set(campaign->results.store, SETTING_BUDGET, &seconds_codec,
			 &settings->schedule.budget_ns, err);
}

int campaign_run(const struct campaign_settings *settings, struct error *err)
{
	AUTO(campaign_close)
	struct campaign campaign = { .settings = settings, .start_ns = clock_now() };

	campaign.results.symbols = symbols_new(settings->target->root);
	campaign.results.target = settings->target;
	if (kept_check(settings, err) < 0 ||
	    store_open_write(settings->directory, settings->schedule.fresh, &campaign.results.store,
			     err) < 0)
		return -1;
	resources_open(&campaign.resources, settings);
	if (get_plan(&campaign, err) < 0)
		return -1;
	if (settings->schedule.fresh)
		directory_remove_results(settings->directory);
	if (settings->schedule.plan_only)
		return announce_plan(&campaign, err);
	announce_engine(&campaign);
	free_plan_memory(settings);
	if (store_site_ids(campaign.results.store, &campaign.resources.env.golden_sites, err) < 0 ||
	    kept_open(settings, &campaign.resources, err) < 0 ||
	    resources_start_workers(&campaign.resources, err) < 0 ||
	    kept_add_golden(settings, &campaign.resources, err) < 0)
		return -1;
	if (run_trials(&campaign, err) == 0)
		return store_flush(campaign.results.store, err);
	store_flush(campaign.results.store, &(struct error){ 0 });
	return -1;
}

static int run_initial(const struct campaign_settings *settings, struct initial_request request,
		       struct initial_runs *out, struct error *err)
{
	AUTO(resources_close) struct campaign_resources resources = { 0 };

	resources_open(&resources, settings);
	return initial_runs_make(settings, &resources, request, out, err);
}

int campaign_self_check(const struct campaign_settings *settings, struct error *err)
{
	AUTO(initial_runs_free) struct initial_runs runs = { 0 };

	return run_initial(settings, (struct initial_request){ 0 }, &runs, err);
}

int campaign_profile(const struct campaign_settings *settings, struct profile *out,
		     struct error *err)
{
	AUTO(symbols_free_at) struct symbols *symbols = symbols_new(settings->target->root);
	AUTO(initial_runs_free) struct initial_runs runs = { 0 };

	if (run_initial(settings, (struct initial_request){ .profile = true }, &runs, err) < 0)
		return -1;
	*out = runs.profile;
	runs.profile = (struct profile){ 0 };
	VEC_EACH(site, &out->sites)
		symbolize_backtrace(symbols, &site->stack);
	return 0;
}
