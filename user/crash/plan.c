#include "crash/plan.h"

#include "base/hash.h"
#include "crash/fault.h"
#include "crash/phases.h"
#include "judge/file_match.h"

#define MAX_SECOND_KILLS 8    /* for each first fault; a recovery comes before the usual work */
#define MAX_RESTART_KILLS 100 /* for one that follows a server's whole workload */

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

int crash_survey(struct scenario *scenario, struct trial_specs *out, struct error *err)
{
	const struct target *target = scenario->owner->runner->env->target;
	const struct run_result *run = scenario_surveyed_golden(scenario, err);
	AUTO(surveyor_free)
	struct surveyor surveyor = { scenario->workload, target_is_server(target), .out = out };

	if (!run)
		return -1;
	const struct cut_sites *sites = &run->details.cut_sites;

	/* It changes no file, and promises to keep nothing. */
	if (!sites->list.count ||
	    (sites->list.items[0].phase &&
	     (!target_is_server(target) || !target->after_restart.list.count)))
		return 0;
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
static int round_of(const struct fault *fault)
{
	if (!fault->crash.rule)
		return 0;
	return fault->kind == FAULT_KILL ? 1 : power_loss_is_likely(fault->crash.loss) ? 2 : 3;
}

static void owners_free(struct map *owners)
{
	map_free(owners, NULL);
}

int crash_plan(const struct plan_request *request, const struct plan_sink *sink, struct error *err)
{
	AUTO(owners_free) struct map owners = { 0 }; /* a trial of each site's first workload */

	VEC_EACH(spec, &request->surveyed->list)
		if (!map_get(&owners, spec->faults.items[0].crash.site_id))
			map_put(&owners, spec->faults.items[0].crash.site_id, spec);
	for (int round = 0; round <= 3; round++) {
		VEC_EACH(surveyed, &request->surveyed->list) {
			const struct fault *fault = surveyed->faults.items;
			const struct trial_spec *owner = map_get(&owners, fault->crash.site_id);
			struct trial_spec spec = *surveyed;
			struct fault planned = *fault;

			if (round_of(fault) != round || !is_wanted(request->options, fault) ||
			    (fault->crash.rule && owner->workload != spec.workload))
				continue;
			planned.crash.kills_recovery &= plan_has_kind(request->options, FAULT_KILL);
			spec.faults.items = &planned;
			link_site(request->profile, &spec);
			if (sink->add_trial(sink->context, &spec, err) < 0)
				return -1;
		}
	}
	return 0;
}

static bool has_site(const struct cut_sites *sites, const struct cut_site *wanted)
{
	VEC_EACH(site, &sites->list)
		if (site->id == wanted->id)
			return true;
	return false;
}

/* Whether only the rerun's work stands between some old file and its loss. */
static bool rerun_repairs(const struct trial *trial)
{
	VEC_EACH(file, &trial->run.files.list)
		if (file->old_size && !file->extends_old &&
		    !file_matches(&trial->scenario->golden, &trial->run.files, file->name))
			return true;
	return false;
}

void crash_expand(const struct trial *trial, struct trial_specs *out)
{
	const struct cut_sites *sites = &trial->run.details.cut_sites;

	if (trial->result.verdict != VERDICT_NO_CHANGE || !sites->list.count)
		return;
	bool is_server = target_is_server(trial->env->target);
	bool everywhere = is_server ? !trial->faults.faults[0].crash.rule : rerun_repairs(trial);
	size_t limit = is_server && everywhere ? MAX_RESTART_KILLS : MAX_SECOND_KILLS;
	const struct run_result *clean =
		everywhere ? NULL : scenario_surveyed_golden(trial->scenario, &(struct error){ 0 });

	VEC_EACH(site, &sites->list) {
		if (site->syncs || (clean && has_site(&clean->details.cut_sites, site)))
			continue;
		/* The first call at each site, and the last. */
		for (size_t i = 0;
		     i < site->points.count && out->list.count<limit; i += site->points.count> 2
			     ? 2
			     : 1) {
			struct trial_spec *spec = VEC_ADD(&out->list);

			*spec = trial_spec_copy(trial->spec);
			spec->id = spec->parent = 0;
			spec->faults.items[0].crash.kills_recovery = false;

			struct fault *second = VEC_ADD(&spec->faults);

			crash_fault_kill(site, &site->points.items[i], second);
			second->trigger =
				(struct trigger){ TRIGGER_PHASE,
						  .phase = xstrdup(PHASE_KILLED_RECOVERY) };
		}
	}
}
