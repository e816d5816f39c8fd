#include "campaign/resources.h"

#include "base/file.h"
#include "base/path.h"
#include "judge/golden.h"
#include "sandbox/deadlock.h"
#include "session/select.h"

#include <sys/param.h>

/* The store grows as the trials run, which a program that lists its folder would see. */
static char *folder_to_hide(const char *folder)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (!folder || folder_list(AT_FDCWD, folder, &names) < 0)
		return NULL;
	VEC_EACH(name, &names)
		if (!after_prefix(*name, "campaign.") && !after_prefix(*name, "report.") &&
		    !after_prefix(*name, "shard.") && !after_prefix(*name, "slurm."))
			return NULL;
	return realpath(folder, NULL);
}

/* Shards that lie in the folder of their plan see it as the golden runs did: empty. */
static char *outermost_to_hide(const struct campaign_settings *settings)
{
	AUTO_FREE char *own = folder_to_hide(settings->folder);
	AUTO_FREE char *plan = folder_to_hide(settings->schedule.plan_from);

	return own && plan && path_is_under(own, plan) ? TAKE(plan) : TAKE(own);
}

void rig_open(struct rig *rig, const struct campaign_settings *settings)
{
	lanes_open(&rig->lanes, settings->jobs, &settings->caps);
	rig->hidden = outermost_to_hide(settings);
	rig->setup = (struct setup){
		.target = settings->target,
		.caps = settings->caps,
		.lanes = &rig->lanes,
		.with_clients = settings->with_clients,
		.of_config = settings->mutants,
		.hidden = rig->hidden && !path_is_under(settings->target->folder, rig->hidden)
				  ? rig->hidden
				  : NULL,
		.choice = settings->engine,
	};
}

int rig_load_engine(struct rig *rig, const struct call_set *calls, size_t most_rules,
		    struct error *err)
{
	enum engine_choice choice = rig->setup.choice;
	struct call_set timers;
	struct engine_needs needs = {
		.calls = *calls,
		.most_rules = most_rules + 1,
		.record = SF_RECORD_FAULTS | SF_RECORD_PROCESSES,
		.lanes = lanes_cgroup(&rig->lanes, 0),
		.lane_count = rig->lanes.count,
	};

	if (choice == ENGINE_PTRACE)
		return 0;
	/* For the rule by which a stage learns of timers. */
	if (call_set_parse(DORMANCY_TIMER_CALLS, &timers, err) < 0)
		return -1;
	CALL_SET_EACH(call, &timers)
		call_set_add(&needs.calls, call);
	if (!needs.lanes) {
		engine_lacks_cgroup(&rig->lanes.no_cgroup, &rig->passed_over);
	} else if (engine_open(choice == ENGINE_AUTO ? ENGINE_EBPF : choice, &needs,
			       &rig->setup.ebpf, &rig->passed_over) == 0) {
		return 0;
	}
	*err = rig->passed_over;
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
	uint64_t least_ns;
};

static int compare_efforts(const void *a, const void *b)
{
	const struct effort *one = a, *other = b;

	return (one->least_ns > other->least_ns) - (one->least_ns < other->least_ns);
}

/*
 * A site gets its trials in the first workload that has it, so the quickest comes first;
 * but that one may lack most of its calls. A workload's runs come in order, however they finished,
 * so that the plan is the same each time.
 */
static void merge_profiles(struct json_object *tasks, bool every_call, struct profile *out)
{
	VEC(struct effort) efforts = { 0 };

	for (size_t first = 0; first < json_count(tasks); first += BASELINE_FIRST_RUNS) {
		struct effort effort = { first / BASELINE_FIRST_RUNS, UINT64_MAX };

		for (size_t i = first; i < first + BASELINE_FIRST_RUNS; i++)
			effort.least_ns =
				MIN(effort.least_ns, json_number(json_at(tasks, i), "ns"));
		*VEC_ADD(&efforts) = effort;
	}
	if (!every_call)
		VEC_SORT(&efforts, compare_efforts);
	VEC_EACH(effort, &efforts) {
		for (size_t i = 0; i < BASELINE_FIRST_RUNS; i++) {
			struct json_object *task =
				json_at(tasks, effort->workload * BASELINE_FIRST_RUNS + i);

			profile_merge(out, json_child(task, "profile"), effort->workload);
		}
	}
	VEC_FREE(&efforts);
}

int rig_profile(struct rig *rig, const struct plan_settings *plan, struct profile *out,
		struct error *err)
{
	AUTO_JSON struct json_object *tasks = json_new_array();
	AUTO(pool_close) struct pool pool = { 0 };

	for (size_t i = 0; i < rig->setup.target->workloads.count * BASELINE_FIRST_RUNS; i++) {
		struct json_object *task = json_append(tasks, json_new_object());

		json_put_string(task, "task", "profile");
		json_put_u64(task, "workload", i / BASELINE_FIRST_RUNS);
		json_put_bool(task, "first", i % BASELINE_FIRST_RUNS == 0);
	}
	if (pool_open(&pool, &rig->setup, MIN(rig->lanes.count, json_count(tasks)), err) < 0 ||
	    pool_run_all(&pool, tasks, (struct task_source){ .done = keep_profile }, err) < 0)
		return -1;
	merge_profiles(tasks, plan->every_call, out);
	return 0;
}

int rig_start_workers(struct rig *rig, struct error *err)
{
	return pool_open(&rig->pool, &rig->setup, rig->lanes.count, err);
}

void rig_close(struct rig *rig)
{
	pool_close(&rig->pool);
	if (rig->setup.ebpf)
		engine_close(rig->setup.ebpf);
	lanes_close(&rig->lanes);
	free(rig->hidden);
}
