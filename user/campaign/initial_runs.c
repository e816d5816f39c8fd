#include "campaign/initial_runs.h"

#include "campaign/inputs.h"
#include "sources/registry.h"
#include "store/settings.h"

#include <errno.h>
#include <sys/param.h>

#define SLOW_LAUNCHER_SITES 200 /* one that only execs has a few dozen */

/* The results are used in the order of their tasks, so that the plan is the same each time. */
struct results {
	VEC(struct task_result) list;
};

struct workload_time {
	size_t first_task;
	uint64_t min_ns;
};

static void results_free(struct results *results)
{
	VEC_EACH(result, &results->list)
		task_result_free(result);
	VEC_FREE(&results->list);
}

static void add_task(struct tasks *tasks, enum task_kind kind,
		     const struct trial_source_ops *source, size_t workload)
{
	const struct task task = { kind,
				   { .source = xstrdup(source->name), .workload = workload },
				   .index = tasks->list.count };

	*VEC_ADD(&tasks->list) = task;
}

/* Sources that have the same phases share these runs, and a survey is a check of its own. */
static void add_checks(const struct campaign_settings *settings, enum task_kind kind,
		       struct tasks *tasks)
{
	const struct trial_source_ops *previous = NULL;

	SOURCES_EACH(source, settings->kind) {
		size_t count = source->only_workload ? 1 : settings->target->workloads.count;

		if (source->survey ||
		    (previous && previous->default_phases == source->default_phases))
			continue;
		for (size_t workload = 0; workload < count; workload++)
			add_task(tasks, kind, source, workload);
		previous = source;
	}
}

static void add_surveys(const struct campaign_settings *settings, struct tasks *tasks)
{
	SOURCES_EACH(source, settings->kind)
		for (size_t workload = 0; source->survey && source->wants_survey(&settings->plan) &&
					  workload < settings->target->workloads.count;
		     workload++)
			add_task(tasks, TASK_SURVEY, source, workload);
}

static void merge_surveys(const struct campaign_settings *settings, struct task_result *runs,
			  size_t count, struct initial_runs *out)
{
	for (struct task_result *run = runs; run < runs + count; run++) {
		VEC_EACH(spec, &run->uncovered.list)
			*VEC_ADD(&out->surveyed.list) = *spec;
		VEC_FREE(&run->uncovered.list);
		if (run->status != TASK_DONE)
			settings->log("warning: %s", run->message);
		VEC_EACH(note, &run->not_covered)
			if (strings_find(&out->not_covered, *note) < 0)
				strings_add(&out->not_covered, *note);
	}
}

static void note_unsampled_files(const struct profile *profile, struct strings *notes)
{
	size_t count = 0;

	VEC_EACH(site, &profile->sites)
		count += site->has_more_files && !site->in_launcher;
	if (count)
		strings_take(
			notes,
			xformat("at %zu site%s with more than %d files, only the first %d were "
				"each tried; -P chooses others",
				count, plural(count), MAX_SITE_FILES, MAX_SITE_FILES));
}

static void note_spared_service(const struct service *service, const struct profile *profile,
				struct strings *notes)
{
	unsigned traits = 0;

	VEC_EACH(site, &profile->sites) {
		const struct site_call *call = site_call_to(site, service->name);

		traits |= call ? call->traits : 0;
	}
	if (!(traits & (TRAIT_TCP | TRAIT_UDP | TRAIT_UNIX)))
		strings_take(
			notes,
			xformat("the service \"%s\" was never down, silent or slow, because the "
				"golden runs made no connection to it",
				service->name));
}

static void mention_launcher(const struct campaign_settings *settings,
			     const struct profile *profile)
{
	size_t count = 0;

	VEC_EACH(site, &profile->sites)
		count += site->in_launcher;
	if (count >= SLOW_LAUNCHER_SITES)
		settings->log("a launcher script runs before the program in every trial; the "
			      "campaign is quicker if you name the runtime's own executable");
}

static int keep_result(void *context, const struct task *task, struct task_result *result,
		       struct error *err)
{
	if (result->status != TASK_LEFT_OUT && task_result_check(result, err) < 0)
		return -1;
	((struct results *)context)->list.items[task->index] = *result;
	*result = (struct task_result){ 0 };
	return 0;
}

static int compare_times(const void *a, const void *b)
{
	const struct workload_time *one = a, *other = b;

	return (one->min_ns > other->min_ns) - (one->min_ns < other->min_ns);
}

/*
 * A site gets its trials in the first workload that has it, so the quickest workload comes first.
 * That is wrong for a plan of every call, since the quickest may lack most of the site's calls.
 */
static void merge_profiles(struct task_result *runs, size_t count, bool every_call,
			   struct profile *out)
{
	VEC(struct workload_time) times = { 0 };

	for (size_t first = 0; first < count; first += GOLDEN_FIRST_RUNS) {
		struct workload_time time = { first, UINT64_MAX };

		for (size_t i = first; i < first + GOLDEN_FIRST_RUNS; i++)
			time.min_ns = MIN(time.min_ns, runs[i].profile.duration_ns);
		*VEC_ADD(&times) = time;
	}
	if (!every_call)
		VEC_SORT(&times, compare_times);
	VEC_EACH(time, &times)
		for (size_t i = 0; i < GOLDEN_FIRST_RUNS; i++)
			profile_merge(out, &runs[time->first_task + i].profile,
				      time->first_task / GOLDEN_FIRST_RUNS);
	VEC_FREE(&times);
}

static void merge_checks(const struct campaign_settings *settings, struct task_result *runs,
			 size_t count, struct initial_runs *out)
{
	bool incomplete = false;

	for (size_t i = 0; i < count; i++) {
		inputs_merge(&out->inputs, &runs[i].inputs);
		incomplete |= runs[i].inputs_incomplete;
		if (!out->golden)
			out->golden = TAKE(runs[i].golden);
	}
	if (incomplete)
		settings->log("warning: %s fails when all its programs are traced, so sysfault may "
			      "not know "
			      "every file that it reads; after changing one, give --fresh",
			      settings->target->name);
}

int initial_runs_make(const struct campaign_settings *settings,
		      struct campaign_resources *resources, struct initial_request request,
		      struct initial_runs *out, struct error *err)
{
	AUTO(tasks_free) struct tasks tasks = { 0 };
	AUTO(results_free) struct results results = { 0 };
	AUTO(pool_close) struct pool pool = { 0 };
	size_t profiles =
		request.profile ? settings->target->workloads.count * GOLDEN_FIRST_RUNS : 0;

	add_checks(settings, request.inputs ? TASK_INPUTS : TASK_CHECK, &tasks);
	size_t checks = tasks.list.count;

	for (size_t i = 0; i < profiles; i++)
		add_task(&tasks, TASK_PROFILE, source_of_campaign(settings->kind),
			 i / GOLDEN_FIRST_RUNS);
	if (request.survey)
		add_surveys(settings, &tasks);
	while (results.list.count < tasks.list.count)
		*VEC_ADD(&results.list) = (struct task_result){ 0 };
	if (pool_open(&pool, &resources->env, MIN(settings->workers, tasks.list.count), err) < 0 ||
	    pool_run_all(&pool, &tasks,
			 (struct task_feed){ .done = keep_result, .context = &results }, err) < 0)
		return -1;
	merge_checks(settings, results.list.items, checks, out);
	merge_profiles(results.list.items + checks, profiles, settings->plan.every_call,
		       &out->profile);
	merge_surveys(settings, results.list.items + checks, tasks.list.count - checks, out);
	note_unsampled_files(&out->profile, &out->not_covered);
	VEC_EACH(service, &settings->target->services.list)
		if (request.profile)
			note_spared_service(service, &out->profile, &out->not_covered);
	mention_launcher(settings, &out->profile);
	return 0;
}

void initial_runs_free(struct initial_runs *runs)
{
	input_files_free(&runs->inputs);
	profile_free(&runs->profile);
	trial_specs_free(&runs->surveyed);
	strings_free(&runs->not_covered);
	free(runs->golden);
}

int initial_runs_check_inputs(const struct campaign_settings *settings,
			      struct campaign_resources *resources, struct store *store,
			      const char *directory, struct input_files *unrecorded,
			      struct error *err)
{
	AUTO(input_files_free) struct input_files recorded = { 0 };
	AUTO(input_changes_free) struct input_changes changes = { 0 };
	AUTO(initial_runs_free) struct initial_runs now = { 0 };

	if (store_get(store, SETTING_INPUTS, &input_files_codec, &recorded, err) < 0)
		return -1;
	inputs_compare(settings->target, &recorded, &changes);
	if (inputs_need_run(&recorded, &changes)) {
		if (initial_runs_make(settings, resources,
				      (struct initial_request){ .inputs = true }, &now, err) < 0)
			return -1;
		inputs_compare_with_run(settings->target, &recorded, &now.inputs, &changes);
	}
	AUTO_FREE char *changed = input_changes_text(&changes);

	if (changed) {
		error_fill(err, ESTALE, "the campaign in %s is out of date: %s", directory,
			   changed);
		return error_hint(err,
				  "give --fresh to discard its results and start over, or another "
				  "directory with -o%s",
				  recorded.unrecorded_until_ns
					  ? "; if the content is the same, touch its campaign.db"
					  : "");
	}
	if (recorded.unrecorded_until_ns)
		inputs_merge(unrecorded, &now.inputs);
	return 0;
}
