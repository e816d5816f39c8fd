#include "campaign/rig.h"

#include "base/file.h"
#include "base/path.h"
#include "judge/baseline.h"

#include <sys/param.h>

/* The store grows as the trials run, which a program that lists its folder would see. */
static char *folder_to_hide(const char *folder)
{
	AUTO(strings_free) struct strings names = { 0 };

	if (!folder || folder_list(AT_FDCWD, folder, &names) < 0)
		return NULL;
	VEC_EACH(name, &names)
		if (!after_prefix(*name, "campaign.") && !after_prefix(*name, "report."))
			return NULL;
	return realpath(folder, NULL);
}

void rig_open(struct rig *rig, const struct campaign_settings *settings)
{
	lanes_open(&rig->lanes, settings->jobs, &settings->caps);
	rig->hidden = folder_to_hide(settings->folder);
	rig->setup = (struct setup){
		.target = settings->target,
		.caps = settings->caps,
		.lanes = &rig->lanes,
		.with_clients = settings->with_clients,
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
	const struct engine_needs needs = {
		.calls = *calls,
		.most_rules = most_rules,
		.record = SF_RECORD_FAULTS | SF_RECORD_PROCESSES,
		.lanes = lanes_cgroup(&rig->lanes, 0),
		.lane_count = rig->lanes.count,
	};

	if (choice == ENGINE_PTRACE)
		return 0;
	if (!needs.lanes) {
		rig->passed_over = rig->lanes.no_cgroup;
		error_prefix(&rig->passed_over, "eBPF needs a cgroup");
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
	return 0;
}

int rig_profile(struct rig *rig, struct profile *out, struct error *err)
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
	/* In order, however they finished, so that the plan is the same each time. */
	for (size_t i = 0; i < json_count(tasks); i++)
		profile_merge(out, json_child(json_at(tasks, i), "profile"),
			      i / BASELINE_FIRST_RUNS);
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
