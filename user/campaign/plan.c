#include "campaign/plan.h"

#include "campaign/manifest.h"
#include "campaign/mutant_campaign.h"
#include "campaign/shard.h"
#include "engine/compile.h"
#include "profile/profile_codec.h"

#include <sys/param.h>
#include <sys/utsname.h>
#include <time.h>

static int store_job(void *store, struct json_object *job, struct error *err)
{
	return store_add_job(store, job, err);
}

/* One experiment beyond the engine's limits would otherwise end the campaign halfway. */
static int check_rule_groups(const struct errorload *load, size_t *max_rules, struct error *err)
{
	VEC_EACH(group, &load->groups) {
		const struct ruleset rules = { .rules = { &load->rules.rules.items[group->first],
							  group->count, 0 } };

		if (compile_check(&rules, err) < 0)
			return error_wrap(err, "%s", rules.rules.items[0].origin);
		*max_rules = MAX(*max_rules, group->count);
	}
	return 0;
}

static int store_needs(struct store *store, const struct plan_needs *needs, struct error *err)
{
	AUTO_JSON struct json_object *object = json_new_object();
	AUTO(text_free) struct text calls = { 0 };

	CALL_SET_EACH(call, &needs->calls)
		text_format(&calls, "%s,", call->name);
	json_put_string(object, "calls", calls.length ? calls.bytes : "none");
	json_put_u64(object, "most_rules", needs->max_rules);
	json_put_u64(object, "profile_ns", needs->profile_ns);
	return store_set(store, "needs", object, err);
}

int planning_needs(struct store *store, struct plan_needs *out, struct error *err)
{
	AUTO_JSON struct json_object *needs = NULL;

	if (store_get(store, "needs", &needs, err) < 0)
		return -1;
	out->max_rules = json_number(needs, "most_rules");
	out->profile_ns = json_number(needs, "profile_ns");
	return call_set_parse(json_text(needs, "calls"), &out->calls, err);
}

static int store_sites(struct store *store, const struct profile *profile,
		       const struct plan_settings *plan, struct error *err)
{
	VEC_EACH(site, &profile->sites) {
		AUTO_JSON struct json_object *object = codec_encode(&site_codec, site);

		if (store_add_site(store, site - profile->sites.items, object,
				   site_plan_omits(site, plan), err) < 0)
			return -1;
	}
	return 0;
}

static int store_origin(struct store *store, struct error *err)
{
	AUTO_JSON struct json_object *origin = json_new_object();
	struct utsname system = { 0 };
	time_t now = time(NULL);
	char date[32];

	uname(&system);
	strftime(date, sizeof(date), "%F", gmtime_r(&now, &(struct tm){ 0 }));
	json_put_string(origin, "date", date);
	json_put_string(origin, "sysfault", SYSFAULT_VERSION);
	json_put_string(origin, "kernel", system.release);
	json_put_string(origin, "architecture", system.machine);
	return store_set(store, "origin", origin, err);
}

static int begin(const struct campaign_settings *settings, const struct plan_needs *needs,
		 struct store *store, struct error *err)
{
	AUTO_JSON struct json_object *identity = manifest_of(settings);

	if (store_begin_plan(store, err) < 0 || store_set(store, "campaign", identity, err) < 0 ||
	    shard_mark(store, settings, err) < 0 || store_origin(store, err) < 0)
		return -1;
	return store_needs(store, needs, err);
}

static int plan_mutants(const struct campaign_settings *settings,
			struct campaign_resources *resources, struct store *store,
			struct error *err)
{
	AUTO_JSON struct json_object *golden = NULL;

	if (mutants_self_check(resources, &golden, err) < 0 ||
	    begin(settings, &(struct plan_needs){ 0 }, store, err) < 0 ||
	    store_set(store, "golden", golden, err) < 0 ||
	    mutants_store(settings->mutants, store, err) < 0)
		return -1;
	return store_end_plan(store, err);
}

/* Rules need no sites. So with eBPF they need no ptrace, and can test a program that uses it. */
static bool wants_profile(const struct campaign_settings *settings)
{
	const struct errorload *faults = settings->plan.faults;

	return settings->engine < ENGINE_EBPF || !faults || faults->values.count;
}

static int plan_faults(const struct campaign_settings *settings,
		       struct campaign_resources *resources, struct store *store, struct error *err)
{
	const struct plan_settings *plan = &settings->plan;
	AUTO(profile_free) struct profile profile = { 0 };
	struct plan_needs needs = { .max_rules = 1 };

	if ((plan->faults && check_rule_groups(plan->faults, &needs.max_rules, err) < 0) ||
	    (wants_profile(settings) && resources_profile(resources, plan, &profile, err) < 0))
		return -1;
	if (plan->faults)
		needs.calls = ruleset_calls(&plan->faults->rules);
	VEC_EACH(site, &profile.sites)
		if (!site_plan_omits(site, plan))
			call_set_add(&needs.calls, site->call);
	needs.profile_ns = profile.duration_ns;
	/* Before anything is stored, so that an engine which cannot be had spoils no folder. */
	if (resources_load_engine(resources, &needs.calls, needs.max_rules, err) < 0)
		return -1;
	if (begin(settings, &needs, store, err) < 0 ||
	    store_sites(store, &profile, plan, err) < 0 ||
	    site_plan_make(&profile, plan, (struct job_sink){ store_job, store }, err) < 0)
		return -1;
	return store_end_plan(store, err);
}

int planning_store(const struct campaign_settings *settings, struct campaign_resources *resources,
		   struct store *store, struct error *err)
{
	return (settings->mutants ? plan_mutants : plan_faults)(settings, resources, store, err);
}
