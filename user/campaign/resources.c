#include "campaign/resources.h"

#include "base/path.h"
#include "campaign/directory.h"
#include "campaign/test_suite.h"
#include "sandbox/deadlock.h"
#include "session/select.h"

#include <sys/param.h>
#include <unistd.h>

/* The store grows as the trials run, which a program that lists its directory would see. */
static char *dir_to_hide(const char *directory)
{
	return directory && directory_holds_only_campaign(directory) ? realpath(directory, NULL)
								     : NULL;
}

/* Shards that lie in the directory of their plan see it as the golden runs did: empty. */
static char *outermost_to_hide(const struct campaign_settings *settings)
{
	AUTO_FREE char *own = dir_to_hide(settings->directory);
	AUTO_FREE char *plan = dir_to_hide(settings->schedule.plan_from);

	return own && plan && path_is_under(own, plan) ? TAKE(plan) : TAKE(own);
}

/* Without root, polling is the rule and no cause for a warning. */
static void announce_limits(const struct worker_cgroups *cgroups,
			    const struct campaign_settings *settings)
{
	AUTO_FREE char *shortfall = worker_cgroups_shortfall(cgroups);

	if (shortfall && settings->log && geteuid() == 0)
		settings->log("warning: %s", shortfall);
}

void resources_open(struct campaign_resources *resources, const struct campaign_settings *settings)
{
	worker_cgroups_open(&resources->cgroups, settings->workers, &settings->limits);
	announce_limits(&resources->cgroups, settings);
	resources->hidden = outermost_to_hide(settings);
	resources->env = (struct run_env){
		.target = settings->target,
		.limits = settings->limits,
		.cgroups = &resources->cgroups,
		.with_clients = settings->with_clients,
		.with_loader = settings->plan.with_loader,
		.with_runtime = settings->plan.with_runtime,
		.paths = &settings->plan.paths,
		.except = &settings->plan.except,
		.hidden = resources->hidden && !path_is_under(settings->target->directory,
							      resources->hidden)
				  ? resources->hidden
				  : NULL,
		.choice = settings->engine,
		.is_test_suite = test_suite_options(settings, NULL).is_test_suite,
	};
}

int resources_load_engine(struct campaign_resources *resources, const struct plan_needs *needs,
			  struct error *err)
{
	enum engine_choice choice = resources->env.choice;
	struct call_set timers;
	struct engine_config config = {
		.calls = needs->calls,
		.max_rules = needs->max_rules + 1,
		.record = SF_RECORD_FAULTS | SF_RECORD_PROCESSES,
		.features = needs->features,
		.cgroups = worker_cgroups_at(&resources->cgroups, 0, true),
		.slot_count = resources->cgroups.count,
	};

	if (choice == ENGINE_PTRACE)
		return 0;
	/* For the rule by which a run learns of timers. */
	if (call_set_parse(DEADLOCK_TIMER_CALLS, &timers, err) < 0)
		return -1;
	CALL_SET_EACH(call, &timers)
		call_set_add(&config.calls, call);
	if (!config.cgroups) {
		engine_lacks_cgroup(&resources->cgroups.no_cgroup, &resources->fallback_reason);
	} else if (engine_open(choice == ENGINE_AUTO ? ENGINE_EBPF : choice, &config,
			       &resources->env.ebpf, &resources->fallback_reason) == 0) {
		return 0;
	}
	*err = resources->fallback_reason;
	return choice == ENGINE_AUTO ? 0 : -1;
}

int resources_start_workers(struct campaign_resources *resources, struct error *err)
{
	return pool_open(&resources->pool, &resources->env, resources->cgroups.count, err);
}

void resources_close(struct campaign_resources *resources)
{
	pool_close(&resources->pool);
	if (resources->env.ebpf)
		engine_close(resources->env.ebpf);
	worker_cgroups_close(&resources->cgroups);
	map_free(&resources->env.golden_sites, NULL);
	free(resources->hidden);
	free(resources->kept);
}
