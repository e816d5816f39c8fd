#include "campaign/recheck.h"
#include "base/path.h"

#include "campaign/finding_name.h"
#include "campaign/manifest.h"
#include "campaign/plan.h"
#include "campaign/recheck_run.h"
#include "store/read.h"
#include "trial/data.h"

#include <sys/param.h>

struct rechecking {
	struct campaign_settings settings;
	struct store *store;
	struct manifest manifest;
	struct target target;
	struct symbols *symbols;
	struct campaign_resources resources;
	struct old_findings old;
	struct new_build build;
	struct recheck_jobs jobs;
	struct recheck *out;
};

static void rechecking_close(struct rechecking *state)
{
	jobs_free(&state->jobs);
	new_build_free(&state->build);
	old_findings_free(&state->old);
	resources_close(&state->resources);
	symbols_free_at(&state->symbols);
	target_free(&state->target);
	manifest_free(&state->manifest);
	store_close_at(&state->store);
}

static int want_named(struct rechecking *state, const char *name, struct error *err)
{
	AUTO(trial_result_free) struct trial_result result = { 0 };

	if (result_named(state->store, state->settings.directory, name, &result, err) < 0)
		return -1;
	VEC_EACH(finding, &state->out->findings) {
		if (strcmp(finding->id, or_empty(result.finding)) != 0)
			continue;
		finding->wanted = true;
		return 0;
	}
	error_fill(err, EINVAL, "trial %s belongs to no finding", name);
	return error_hint(err, "for the number that the report prints, write '#%s'", name);
}

static int list_findings(struct rechecking *state, const struct strings *names, struct error *err)
{
	struct recheck *out = state->out;

	out->target_name = xstrdup(state->target.name);
	VEC_EACH(stored, &state->old.findings.list) {
		struct rechecked *finding = VEC_ADD(&out->findings);

		finding->wanted = !names->count;
		finding->number = out->findings.count;
		finding->id = xstrdup(stored->id);
		codec_copy(&trial_result_codec, &stored->best, &finding->before);
	}
	VEC_EACH(name, names)
		if (want_named(state, *name, err) < 0)
			return -1;
	return 0;
}

static bool is_wanted(const struct rechecking *state, const struct old_trial *trial)
{
	return state->out->findings.items[trial->finding].wanted;
}

/* Those of the campaign's kinds that may show a loss of data at a new moment. */
static unsigned crash_kinds(const struct rechecking *state, const struct old_trial *trial)
{
	const struct manifest *manifest = &state->manifest;
	bool only_calls = manifest->faults || strcmp(or_empty(manifest->plan), "calls") == 0;
	unsigned kinds = 0;

	if (!trial->is_best || !verdict_is_about_data(trial->result.verdict))
		return 0;
	for (enum fault_kind kind = FAULT_KILL; kind <= FAULT_POWER_CUT; kind++)
		if (manifest->kinds ? strstr(manifest->kinds, fault_kind_codec.names[kind]) != NULL
				    : !only_calls)
			kinds |= KIND_BIT(kind);
	return kinds;
}

/* Sets the kinds of fault that have to be planned anew, and lists the calls that they were at. */
static void choose_plan(struct rechecking *state, struct strings *calls)
{
	struct plan_options *plan = &state->settings.plan;
	struct call_place place;

	plan->paths = state->manifest.paths;
	plan->except = state->manifest.except;
	plan->with_loader = state->manifest.with_loader;
	plan->with_runtime = state->manifest.with_runtime;
	VEC_EACH(trial, &state->old.trials) {
		if (!is_wanted(state, trial))
			continue;
		plan->kinds |= crash_kinds(state, trial);
		plan->depth = MAX(plan->depth, trial->spec.faults.count);
		for (size_t i = 0; i < trial->spec.faults.count; i++) {
			if (!old_trial_place(trial, i, &place))
				continue;
			plan->kinds |= KIND_BIT(trial->spec.faults.items[i].kind);
			if (strings_find(calls, place.aim.call) < 0)
				strings_add(calls, place.aim.call);
		}
	}
}

static int prepare(struct rechecking *state, struct error *err)
{
	const struct campaign_settings *settings = &state->settings;
	struct campaign_resources *resources = &state->resources;
	struct plan_needs *needs = &state->build.needs;
	AUTO(strings_free) struct strings calls = { 0 };

	choose_plan(state, &calls);
	resources_open(resources, settings);
	if (plan_restore_needs(state->store, &resources->env, needs, err) < 0)
		return -1;
	if (settings->plan.kinds &&
	    new_build_survey(settings, resources, &calls, state->symbols, &state->build, err) < 0)
		return -1;
	if (resources_load_engine(resources, needs, err) < 0)
		return -1;
	return resources_start_workers(resources, err);
}

/* A rebuilt program is in another image, which may also start it in another way. */
static int renew_image(struct rechecking *state, const char *name, struct error *err)
{
	struct json_object *document = state->manifest.target;
	AUTO_FREE char *here = path_absolute(".");

	if (services_load_images(document, here, true, state->settings.log, err) < 0)
		return -1;
	if (json_member(json_root(document), "image").value) {
		target_image_replace(document, name);
		return target_image_load(json_root(document), here, state->settings.log, err);
	}
	if (!name)
		return 0;
	error_fill(err, EINVAL, "the campaign in %s did not run on an image",
		   state->settings.directory);
	return error_hint(err, "leave --image out, or run a new campaign with it");
}

int campaign_recheck(const struct campaign_settings *given, const char *image,
		     const struct strings *names, struct recheck *out, struct error *err)
{
	AUTO(rechecking_close) struct rechecking state = { *given, .out = out };

	if (store_open_snapshot(given->directory, &state.store, err) < 0 ||
	    store_manifest(state.store, &state.manifest, err) < 0 ||
	    renew_image(&state, image, err) < 0 ||
	    manifest_restore(&state.manifest, &state.target, &state.settings, err) < 0 ||
	    old_findings_load(state.store, &state.target, &state.old, err) < 0 ||
	    list_findings(&state, names, err) < 0)
		return -1;
	if (!out->findings.count)
		return 0;
	state.symbols = symbols_new(state.target.root);
	if (prepare(&state, err) < 0)
		return -1;
	state.jobs = (struct recheck_jobs){ &state.old, .build = &state.build };
	VEC_EACH(trial, &state.old.trials)
		if (is_wanted(&state, trial))
			jobs_add_trial(&state.jobs, trial);
	VEC_EACH(trial, &state.old.trials)
		if (is_wanted(&state, trial) && crash_kinds(&state, trial))
			jobs_add_crashes(&state.jobs, trial, &state.target);
	return recheck_run(state.store, &state.resources.pool, state.symbols, &state.jobs, out,
			   err);
}
