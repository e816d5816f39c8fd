#include "faults/profiled_run.h"

#include "run/phases.h"
#include "run/setup.h"
#include "trial/profiling.h"
#include "trial/timeouts.h"

const struct profiler *trial_profile(const struct trial *trial, unsigned record,
				     struct run_result *run, struct error *err)
{
	static const struct phase *const of_command[] = { &phase_set_up, &phase_command, NULL };
	static const struct phase *const of_server[] = { &phase_set_up, &phase_start,
							 &phase_workload, &phase_end_faults, NULL };
	const struct scenario *scenario = trial->scenario;
	const struct run_spec spec = {
		.env = trial->env,
		.workload = scenario->workload,
		.phases = target_is_server(trial->env->target) ? of_server : of_command,
		.faults = (struct fault_set *)&trial->faults,
		.timeouts = trial_timeouts(trial->env, trial->source->policy,
					   &scenario->baseline->golden, false),
		.record = RECORD_CALLS | RECORD_STACKS | RECORD_FAULTS | record |
			  (trial->env->is_test_suite ? RECORD_LINES : 0),
		.extension = profiling_extension(),
		.golden = &scenario->baseline->golden,
	};

	return runner_run(scenario->owner->runner, &spec, run, err) < 0 ? NULL
									: profiling_result(run);
}

bool site_is_golden(const struct trial *trial, const struct site *site)
{
	return map_get(&trial->env->golden_sites, site->key.id);
}
