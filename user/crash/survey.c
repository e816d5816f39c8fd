#include "crash/survey.h"

#include "crash/fault.h"
#include "crash/phases.h"

struct moment {
	const struct cut_site *site;
	const struct cut_point *point;
};

struct surveyor {
	size_t workload;
	bool is_server;
	VEC(struct moment) moments; /* the last one first */
	struct map states;	    /* that have a trial */
	struct trial_specs *out;
};

static void surveyor_free(struct surveyor *surveyor)
{
	VEC_FREE(&surveyor->moments);
	map_free(&surveyor->states, NULL);
}

static struct fault *add_trial(struct surveyor *surveyor)
{
	struct trial_spec *spec = VEC_ADD(&surveyor->out->list);

	spec->source = xstrdup(CRASH_SOURCE);
	spec->workload = surveyor->workload;
	return VEC_ADD(&spec->faults);
}

static void add_kills(struct surveyor *surveyor, const struct cut_site *site)
{
	if (site->syncs || (site->phase && strcmp(site->phase, PHASE_AFTER_EXIT) == 0))
		return;
	/* A server has so many sites that only the kills which leave it the most to repair are
	 * followed by second ones. */
	VEC_EACH(point, &site->points) {
		struct fault *kill = add_trial(surveyor);

		crash_fault_kill(site, point, kill);
		kill->crash.kills_recovery = (site->phase || !surveyor->is_server) &&
					     point == &site->points.items[site->points.count - 1];
	}
	if (site->torn_length) {
		struct fault *kill = add_trial(surveyor);

		crash_fault_kill(site, &site->torn, kill);
		kill->crash.kills_recovery = true;
	}
}

/* Of moments that leave the same files, the last is tried: more has been promised by then. */
static void add_power_cuts(struct surveyor *surveyor, size_t first_variant, size_t end_variant)
{
	VEC_EACH(moment, &surveyor->moments) {
		const struct cut_site *site = moment->site;
		const uint64_t *states = moment->point->states.items;

		for (size_t i = first_variant; i < end_variant; i++) {
			struct power_loss loss = power_loss_variant(i);
			bool loses = states[i] != states[LOSS_NOTHING];

			/* Just before a sync and at the end, the most is at stake. */
			if (!power_loss_is_likely(loss) && !site->syncs && !site->phase)
				continue;
			if ((!loses && i != LOSS_NOTHING) || map_get(&surveyor->states, states[i]))
				continue;
			map_put(&surveyor->states, states[i], surveyor);

			struct fault *cut = add_trial(surveyor);

			crash_fault_power_cut(site, moment->point, loss, cut);
			cut->crash.kills_recovery = site->phase && loss.kind == LOSS_DATA_XFS;
		}
	}
}

static int compare_moments(const void *a, const void *b)
{
	uint64_t one = ((const struct moment *)a)->point->order;
	uint64_t other = ((const struct moment *)b)->point->order;

	return (one < other) - (one > other);
}

int crash_survey(struct scenario *scenario, struct trial_specs *out,
		 UNUSED struct strings *not_covered, struct error *err)
{
	const struct target *target = scenario->owner->runner->env->target;
	const struct run_result *run = scenario_surveyed_golden(scenario, err);
	AUTO(surveyor_free)
	struct surveyor surveyor = { scenario->workload, target_is_server(target), .out = out };

	if (!run)
		return -1;
	const struct cut_sites *sites = &run->details.cut_sites;

	/* It changes no file, and promises to keep nothing. */
	if (sites->list.count && sites->list.items[0].phase &&
	    (!target_is_server(target) || !target->after_restart.list.count))
		return 0;
	if (golden_check(target, run, err) < 0)
		return -1;
	VEC_EACH(site, &sites->list) {
		add_kills(&surveyor, site);
		VEC_EACH(point, &site->points)
			if (point->states.count == LOSS_VARIANTS)
				*VEC_ADD(&surveyor.moments) = (struct moment){ site, point };
	}
	VEC_SORT(&surveyor.moments, compare_moments);
	add_power_cuts(&surveyor, LOSS_NOTHING + 1, LOSS_EVERYTHING + 1);
	add_power_cuts(&surveyor, LOSS_NOTHING, LOSS_NOTHING + 1);
	add_power_cuts(&surveyor, LOSS_EVERYTHING + 1, LOSS_VARIANTS);
	return 0;
}
