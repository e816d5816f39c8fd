#include "campaign/new_build.h"

#include "sources/registry.h"

static int add_trial(void *plan, const struct trial_spec *spec, UNUSED struct error *err)
{
	for (const struct trial_spec *next = spec; next; next = next->follow_up) {
		struct trial_spec alone = *next;

		alone.follow_up = NULL;
		alone.site_stack = spec->site_stack;
		*VEC_ADD(&((struct trial_specs *)plan)->list) = trial_spec_copy(&alone);
	}
	return 0;
}

static int skip_site(UNUSED void *context, UNUSED uint64_t id, UNUSED const struct codec *codec,
		     UNUSED const void *site, UNUSED const char *omitted, UNUSED struct error *err)
{
	return 0;
}

static int make_plan(const struct campaign_settings *settings, struct new_build *build,
		     struct error *err)
{
	struct plan_request request = { settings->target,     &settings->plan,
					&build->runs.profile, &build->runs.surveyed,
					settings->engine,     ROUND_FIRST };
	const struct plan_sink sink = { add_trial, skip_site, &build->plan, NULL };

	SOURCES_EACH(source, settings->kind)
		if (source->add_needs && source->add_needs(&request, &build->needs, err) < 0)
			return -1;
	for (; request.round < ROUND_COUNT; request.round++)
		SOURCES_EACH(source, settings->kind)
			if (source->plan(&request, &sink, err) < 0)
				return -1;
	return 0;
}

static bool is_wanted(const struct strings *wanted, const char *call)
{
	VEC_EACH(name, wanted)
		if (call && calls_are_alike(*name, call))
			return true;
	return false;
}

static void add_sample(struct call_places *places, const struct site *site,
		       const struct site_call *call)
{
	const struct fault_aim aim = { .has_site = true,
				       .site_id = site->key.id,
				       .number = call->number,
				       .call = site->call->name,
				       .path = call->path,
				       .fd_kind = site->fd_kind };

	if (call->number)
		*VEC_ADD(&places->list) = (struct call_place){ aim, &site->stack, .site = site };
}

struct call_place place_of_trial(struct trial_spec *trial, struct symbols *symbols)
{
	symbolize_backtrace(symbols, &trial->site_stack);
	return (struct call_place){ fault_aim(&trial->faults.items[trial->faults.count - 1]),
				    &trial->site_stack, .trial = trial };
}

static void list_places(const struct strings *wanted, struct symbols *symbols,
			struct new_build *build)
{
	struct profile *profile = &build->runs.profile;

	VEC_EACH(site, &profile->sites) {
		if (!is_wanted(wanted, site->call->name))
			continue;
		symbolize_backtrace(symbols, &site->stack);
		add_sample(&build->places, site, &site->first);
		add_sample(&build->places, site, &site->later);
		VEC_EACH(call, &site->other_files)
			add_sample(&build->places, site, call);
		VEC_EACH(call, &site->other_services)
			add_sample(&build->places, site, call);
	}
	VEC_EACH(trial, &build->plan.list) {
		if (!is_wanted(wanted, fault_aim(trial->faults.items).call))
			continue;
		struct call_place place = place_of_trial(trial, symbols);

		if (trial->has_site)
			place.stack = &profile->sites.items[trial->site].stack;
		*VEC_ADD(&build->places.list) = place;
	}
}

int new_build_survey(const struct campaign_settings *settings, struct campaign_resources *resources,
		     const struct strings *wanted, struct symbols *symbols, struct new_build *out,
		     struct error *err)
{
	const struct initial_request request = { .profile = true, .survey = true };

	resources->env.names_sites = true;
	if (initial_runs_make(settings, resources, request, &out->runs, err) < 0 ||
	    make_plan(settings, out, err) < 0)
		return -1;
	resources->env.profile_ns = out->runs.profile.duration_ns;
	VEC_EACH(site, &out->runs.profile.sites)
		map_put(&resources->env.golden_sites, site->key.id, out);
	list_places(wanted, symbols, out);
	return 0;
}

void new_build_free(struct new_build *build)
{
	initial_runs_free(&build->runs);
	trial_specs_free(&build->plan);
	places_free(&build->places);
}
