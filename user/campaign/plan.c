#include "campaign/plan.h"

#include "campaign/initial_runs.h"
#include "campaign/manifest.h"
#include "campaign/sample.h"
#include "campaign/shard.h"
#include "campaign/test_suite.h"
#include "campaign/versions.h"
#include "sources/registry.h"
#include "store/plan.h"
#include "store/settings.h"

struct stored_needs {
	char *calls;
	uint64_t max_rules, profile_ns, features;
};

static const struct codec_field needs_fields[] = {
	ALWAYS(struct stored_needs, calls, "calls"),
	ALWAYS(struct stored_needs, max_rules, "most_rules"),
	ALWAYS(struct stored_needs, profile_ns, "profile_ns"),
	OPTIONAL(struct stored_needs, features, "features"),
	{ 0 },
};
static const struct codec needs_codec = STRUCT_CODEC(struct stored_needs, needs_fields);

static int store_needs(struct store *store, const struct plan_needs *needs, uint64_t profile_ns,
		       struct error *err)
{
	AUTO(text_free) struct text calls = { 0 };

	CALL_SET_EACH(call, &needs->calls)
		text_format(&calls, "%s,", call->name);
	const struct stored_needs stored = { calls.length ? calls.bytes : "none", needs->max_rules,
					     profile_ns, needs->features };

	return store_set(store, SETTING_NEEDS, &needs_codec, &stored, err);
}

int plan_restore_needs(struct store *store, struct run_env *env, struct plan_needs *out,
		       struct error *err)
{
	struct stored_needs stored = { 0 };

	/* A campaign of an earlier version lacks the setting, whatever its command is. */
	env->is_test_suite = false;
	if (store_get(store, SETTING_TEST_SUITE, &bool_codec, &env->is_test_suite, err) < 0 ||
	    store_get(store, SETTING_NEEDS, &needs_codec, &stored, err) < 0)
		return -1;
	AUTO_FREE char *calls = stored.calls;

	out->max_rules = stored.max_rules;
	out->features = stored.features;
	env->profile_ns = stored.profile_ns;
	return call_set_parse(or_empty(calls), &out->calls, err);
}

static int add_trial(void *store, const struct trial_spec *spec, struct error *err)
{
	return store_add_trial(store, spec, err);
}

static int add_site(void *store, uint64_t id, const struct codec *codec, const void *site,
		    const char *omitted, struct error *err)
{
	return store_add_site(store, id, codec, site, omitted, err);
}

static int plan_sources(const char *kind, const struct plan_request *request, struct plan_sink sink,
			struct error *err)
{
	for (struct plan_request part = *request; part.round < ROUND_COUNT; part.round++)
		SOURCES_EACH(source, kind)
			if (source->plan(&part, &sink, err) < 0)
				return -1;
	return 0;
}

static int store_trials(const char *kind, const struct plan_request *request, struct store *store,
			struct error *err)
{
	AUTO(subject_counts_free) struct subject_counts undrawn = { 0 };
	struct plan_sample sample = { .wanted = request->options->sample,
				      .seed = request->options->seed,
				      .out = { add_trial, add_site, store, &undrawn } };

	if (!sample.wanted)
		return plan_sources(kind, request, sample.out, err);
	if (plan_sources(kind, request, sample_counting_sink(&sample), err) < 0 ||
	    plan_sources(kind, request, sample_drawing_sink(&sample), err) < 0)
		return -1;
	return store_set(store, SETTING_UNDRAWN, &subject_counts_codec, &undrawn, err);
}

static bool wants_profile(const struct campaign_settings *settings)
{
	SOURCES_EACH(source, settings->kind)
		if (source->wants_profile &&
		    source->wants_profile(&settings->plan, settings->engine))
			return true;
	return false;
}

static int add_needs(const char *kind, const struct plan_request *request, struct plan_needs *needs,
		     struct error *err)
{
	SOURCES_EACH(source, kind)
		if (source->add_needs && source->add_needs(request, needs, err) < 0)
			return -1;
	return 0;
}

int plan_create(const struct campaign_settings *settings, struct campaign_resources *resources,
		struct store *store, struct error *err)
{
	AUTO(initial_runs_free) struct initial_runs runs = { 0 };
	AUTO(manifest_free) struct manifest manifest = manifest_of(settings);
	AUTO(origin_free) struct origin origin = origin_now(settings->target);
	struct plan_options options = test_suite_options(settings, NULL);
	const struct plan_request request = { settings->target, &options,	  &runs.profile,
					      &runs.surveyed,	settings->engine, ROUND_FIRST };
	const struct initial_request wanted = { .inputs = true,
						.profile = wants_profile(settings),
						.survey = !options.is_test_suite ||
							  settings->plan.kinds };
	struct plan_needs needs = { 0 };

	/*
	 * The needs are gathered before the runs too, so that bad input is rejected at once. The
	 * engine is loaded before anything is stored, so that a missing engine spoils no directory.
	 */
	if (add_needs(settings->kind, &request, &needs, err) < 0 ||
	    initial_runs_make(settings, resources, wanted, &runs, err) < 0)
		return -1;
	options = test_suite_options(settings, &runs.profile);
	resources->env.is_test_suite = options.is_test_suite;
	if (options.is_test_suite)
		test_suite_add_notes(settings, &runs.profile, &runs.not_covered);
	if ((wanted.profile && add_needs(settings->kind, &request, &needs, err) < 0) ||
	    resources_load_engine(resources, &needs, err) < 0)
		return -1;
	resources->env.profile_ns = runs.profile.duration_ns;
	if (store_begin_plan(store, err) < 0 ||
	    store_set(store, SETTING_MANIFEST, &manifest_codec, &manifest, err) < 0 ||
	    store_set(store, SETTING_INPUTS, &input_files_codec, &runs.inputs, err) < 0 ||
	    (runs.golden && store_set_text(store, SETTING_GOLDEN, runs.golden, err) < 0) ||
	    store_set(store, SETTING_NOT_COVERED, &strings_codec, &runs.not_covered, err) < 0 ||
	    (options.is_test_suite &&
	     store_set(store, SETTING_TEST_SUITE, &bool_codec, &options.is_test_suite, err) < 0) ||
	    shard_mark(store, settings, err) < 0 ||
	    store_set(store, SETTING_ORIGIN, &origin_codec, &origin, err) < 0 ||
	    store_needs(store, &needs, runs.profile.duration_ns, err) < 0 ||
	    store_trials(settings->kind, &request, store, err) < 0 ||
	    store_identify_plan(store, &manifest, err) < 0)
		return -1;
	return store_end_plan(store, err);
}
