#include "crash/second_kills.h"

#include "crash/fault.h"
#include "crash/phases.h"
#include "judge/file_match.h"

#define MAX_SECOND_KILLS 8    /* for each first fault; a recovery comes before the usual work */
#define MAX_RESTART_KILLS 100 /* for one that follows a server's whole workload */

static bool has_site(const struct cut_sites *sites, const struct cut_site *wanted)
{
	VEC_EACH(site, &sites->list)
		if (site->id == wanted->id)
			return true;
	return false;
}

void crash_expand(const struct trial *trial, struct trial_specs *out)
{
	const struct cut_sites *sites = &trial->run.details.cut_sites;

	if (trial->result.verdict != VERDICT_NO_CHANGE || !sites->list.count)
		return;
	bool is_server = target_is_server(trial->env->target);
	bool everywhere = is_server ? !trial->faults.faults[0].crash.rule
				    : files_need_rerun(&trial->scenario->baseline->golden,
						       &trial->run.files) == RERUN_REPAIR;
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
