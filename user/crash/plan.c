#include "crash/plan.h"

#include "profile/test_code.h"
#include "trial/omitted_sites.h"

static bool is_wanted(const struct plan_options *options, const struct fault *fault)
{
	/* A power cut that loses nothing leaves what a kill does. */
	if (fault->kind == FAULT_POWER_CUT && fault->crash.loss.kind == LOSS_NOTHING &&
	    plan_has_kind(options, FAULT_KILL))
		return false;
	return plan_has_kind(options, fault->kind);
}

static void link_site(const struct profile *profile, struct trial_spec *spec)
{
	const struct crash_fault *crash = &spec->faults.items[0].crash;
	const struct syscall *call = crash->syscall ? syscall_named(crash->syscall) : NULL;
	static const enum sf_fd_kind kinds[] = { SF_FD_FILE, SF_FD_NONE, SF_FD_OTHER };

	for (size_t i = 0; call && i < COUNT_OF(kinds) && !spec->has_site; i++) {
		const struct site *site = profile_find(profile, call, crash->site_id, kinds[i]);

		spec->has_site = site;
		spec->site = site ? site - profile->sites.items : 0;
	}
}

/* The ends of the runs come first: they are few, and show the most. Unlikely losses come last. */
static enum plan_round round_of(const struct fault *fault)
{
	if (!fault->crash.rule)
		return ROUND_FIRST;
	if (fault->kind == FAULT_KILL)
		return ROUND_SECOND;
	return power_loss_is_likely(fault->crash.loss) ? ROUND_THIRD : ROUND_LAST;
}

static void owners_free(struct map *owners)
{
	map_free(owners, NULL);
}

int crash_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	AUTO(owners_free) struct map owners = { 0 }; /* a trial of each site's first workload */

	VEC_EACH(spec, &request->surveyed->list)
		if (fault_is_crash(spec->faults.items) &&
		    !map_get(&owners, spec->faults.items[0].crash.site_id))
			map_put(&owners, spec->faults.items[0].crash.site_id, spec);
	VEC_EACH(surveyed, &request->surveyed->list) {
		const struct fault *fault = surveyed->faults.items;

		if (!fault_is_crash(fault) || round_of(fault) != request->round ||
		    !is_wanted(request->options, fault))
			continue;
		const struct trial_spec *owner = map_get(&owners, fault->crash.site_id);
		struct trial_spec spec = *surveyed;
		struct fault planned = *fault;

		if (fault->crash.rule && owner->workload != spec.workload)
			continue;
		planned.crash.kills_recovery &= plan_has_kind(request->options, FAULT_KILL);
		spec.faults.items = &planned;
		link_site(request->profile, &spec);
		if (spec.has_site && site_out_of_scope(&request->profile->sites.items[spec.site],
						       request->options->with_runtime))
			continue;
		if (request->options->is_test_suite && spec.has_site &&
		    !reaches_code_under_test(&request->profile->sites.items[spec.site].stack))
			continue;
		if (sink->add_trial(sink->context, &spec, err) < 0)
			return -1;
	}
	return 0;
}
