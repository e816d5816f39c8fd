#include "campaign/resources.h"

#include "base/file.h"
#include "base/path.h"
#include "judge/golden.h"
#include "profile/profile_codec.h"
#include "sandbox/deadlock.h"
#include "session/select.h"

#include <sys/param.h>

/* The store grows as the trials run, which a program that lists its folder would see. */
static char *dir_to_hide(const char *directory)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (!directory || dir_list(AT_FDCWD, directory, &names) < 0)
		return NULL;
	VEC_EACH(name, &names)
		if (!after_prefix(*name, "campaign.") && !after_prefix(*name, "report.") &&
		    !after_prefix(*name, "shard.") && !after_prefix(*name, "slurm."))
			return NULL;
	return realpath(directory, NULL);
}

/* Shards that lie in the folder of their plan see it as the golden runs did: empty. */
static char *outermost_to_hide(const struct campaign_settings *settings)
{
	AUTO_FREE char *own = dir_to_hide(settings->directory);
	AUTO_FREE char *plan = dir_to_hide(settings->schedule.plan_from);

	return own && plan && path_is_under(own, plan) ? TAKE(plan) : TAKE(own);
}

void resources_open(struct campaign_resources *resources, const struct campaign_settings *settings)
{
	worker_cgroups_open(&resources->cgroups, settings->jobs, &settings->limits);
	resources->hidden = outermost_to_hide(settings);
	resources->setup = (struct run_env){
		.target = settings->target,
		.limits = settings->limits,
		.cgroups = &resources->cgroups,
		.with_clients = settings->with_clients,
		.of_config = settings->mutants,
		.hidden = resources->hidden && !path_is_under(settings->target->directory,
							      resources->hidden)
				  ? resources->hidden
				  : NULL,
		.choice = settings->engine,
	};
}

int resources_load_engine(struct campaign_resources *resources, const struct call_set *calls,
			  size_t max_rules, struct error *err)
{
	enum engine_choice choice = resources->setup.choice;
	struct call_set timers;
	struct engine_config needs = {
		.calls = *calls,
		.max_rules = max_rules + 1,
		.record = SF_RECORD_FAULTS | SF_RECORD_PROCESSES,
		.cgroups = worker_cgroups_at(&resources->cgroups, 0),
		.slot_count = resources->cgroups.count,
	};

	if (choice == ENGINE_PTRACE)
		return 0;
	/* For the rule by which a stage learns of timers. */
	if (call_set_parse(DEADLOCK_TIMER_CALLS, &timers, err) < 0)
		return -1;
	CALL_SET_EACH(call, &timers)
		call_set_add(&needs.calls, call);
	if (!needs.cgroups) {
		engine_lacks_cgroup(&resources->cgroups.no_cgroup, &resources->fallback_reason);
	} else if (engine_open(choice == ENGINE_AUTO ? ENGINE_EBPF : choice, &needs,
			       &resources->setup.ebpf, &resources->fallback_reason) == 0) {
		return 0;
	}
	*err = resources->fallback_reason;
	return choice == ENGINE_AUTO ? 0 : -1;
}

static int keep_profile(UNUSED void *context, struct json_object *task, struct json_object *result,
			UNUSED struct error *err)
{
	json_put(task, "profile", json_object_get(json_child(result, "profile")));
	json_put_u64(task, "ns", json_number(result, "ns"));
	return 0;
}

struct effort {
	size_t workload;
	uint64_t min_ns;
};

static int compare_efforts(const void *a, const void *b)
{
	const struct effort *one = a, *other = b;

	return (one->min_ns > other->min_ns) - (one->min_ns < other->min_ns);
}

/*
 * A site gets its trials in the first workload that has it, so the quickest comes first;
 * but that one may lack most of its calls. A workload's runs come in order, however they finished,
 * so that the plan is the same each time.
 */
static void merge_profiles(struct json_object *tasks, bool every_call, struct profile *out)
{
	VEC(struct effort) efforts = { 0 };

	for (size_t first = 0; first < json_count(tasks); first += GOLDEN_FIRST_RUNS) {
		struct effort effort = { first / GOLDEN_FIRST_RUNS, UINT64_MAX };

		for (size_t i = first; i < first + GOLDEN_FIRST_RUNS; i++)
			effort.min_ns = MIN(effort.min_ns, json_number(json_at(tasks, i), "ns"));
		*VEC_ADD(&efforts) = effort;
	}
	if (!every_call)
		VEC_SORT(&efforts, compare_efforts);
	VEC_EACH(effort, &efforts) {
		for (size_t i = 0; i < GOLDEN_FIRST_RUNS; i++) {
			struct json_object *task =
				json_at(tasks, effort->workload * GOLDEN_FIRST_RUNS + i);

			AUTO(profile_free) struct profile run = { 0 };

			codec_decode(&profile_codec, json_child(task, "profile"), &run);
			profile_merge(out, &run, effort->workload);
		}
	}
	VEC_FREE(&efforts);
}

int resources_profile(struct campaign_resources *resources, const struct plan_settings *plan,
		      struct profile *out, struct error *err)
{
	AUTO_JSON struct json_object *tasks = json_new_array();
	AUTO(pool_close) struct pool pool = { 0 };

	for (size_t i = 0; i < resources->setup.target->workloads.count * GOLDEN_FIRST_RUNS; i++) {
		struct json_object *task = json_append(tasks, json_new_object());

		json_put_string(task, "task", "profile");
		json_put_u64(task, "workload", i / GOLDEN_FIRST_RUNS);
		json_put_bool(task, "first", i % GOLDEN_FIRST_RUNS == 0);
	}
	if (pool_open(&pool, &resources->setup, MIN(resources->cgroups.count, json_count(tasks)),
		      err) < 0 ||
	    pool_run_all(&pool, tasks, (struct task_source){ .done = keep_profile }, err) < 0)
		return -1;
	merge_profiles(tasks, plan->every_call, out);
	return 0;
}

int resources_start_workers(struct campaign_resources *resources, struct error *err)
{
	return pool_open(&resources->pool, &resources->setup, resources->cgroups.count, err);
}

void resources_close(struct campaign_resources *resources)
{
	pool_close(&resources->pool);
	if (resources->setup.ebpf)
		engine_close(resources->setup.ebpf);
	worker_cgroups_close(&resources->cgroups);
	free(resources->hidden);
}
