#include "alloc/plan.h"

static void owners_free(struct map *owners)
{
	map_free(owners, NULL);
}

int alloc_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	AUTO(owners_free) struct map owners = { 0 }; /* a trial of each site's first workload */

	VEC_EACH(spec, &request->surveyed->list) {
		const struct fault *fault = spec->faults.items;

		if (fault->kind != FAULT_ALLOC || !plan_has_kind(request->options, FAULT_ALLOC))
			continue;
		if (!map_get(&owners, fault->alloc.site_id))
			map_put(&owners, fault->alloc.site_id, spec);

		const struct trial_spec *owner = map_get(&owners, fault->alloc.site_id);
		enum plan_round round = fault->alloc.number == 1 ? ROUND_SECOND : ROUND_LAST;

		if (owner->workload == spec->workload && round == request->round &&
		    sink->add_trial(sink->context, spec, err) < 0)
			return -1;
	}
	return 0;
}
