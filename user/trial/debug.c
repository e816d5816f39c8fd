#include "trial/debug.h"

#include "base/path.h"
#include "run/debugger.h"
#include "trial/record.h"
#include "trial/timeouts.h"

int trial_check_debuggable(const struct target *target, const struct trial_spec *spec,
			   struct error *err)
{
	AUTO_FREE char *debugger = path_find_program(DEBUGGER);

	VEC_EACH(fault, &spec->faults) {
		if (fault_is_rule(fault) || fault->kind == FAULT_ALLOC)
			continue;
		error_fill(err, EINVAL, "--debug needs a call that fails, and the trial has \"%s\"",
			   fault_text(fault));
		return error_hint(err, "--extract DIR gives the files that the trial leaves");
	}
	if (target->root) {
		error_fill(err, EINVAL,
			   "--debug runs " DEBUGGER " in the sandbox, which has the "
			   "files of the target's \"root\"");
		return error_hint(err, "run the campaign on the machine's own files");
	}
	if (debugger)
		return 0;
	error_fill(err, ENOENT, "--debug needs " DEBUGGER ", which is not installed");
	return error_hint(err, "apt-get install " DEBUGGER);
}

int trial_debug(struct trial *trial, struct error *err)
{
	struct scenario *scenario = trial->scenario;

	if (scenario_prepare(scenario, err) < 0)
		return -1;
	/* Unwinding finds a site wherever its frames lie. */
	VEC_EACH(rule, &trial->faults.rules.rules)
		site_key_free(&rule->site);

	const struct run_spec spec = {
		.faults = &trial->faults,
		.timeouts = trial_timeouts(trial->env, trial->source->policy,
					   &scenario->baseline->golden, true),
		.record = RECORD_STACKS | RECORD_FAULTS,
		.debug = true,
	};

	if (scenario_run(scenario, spec, &trial->run, err) < 0)
		return -1;
	record_spec(trial->spec, &trial->result);
	record_run(trial->env->target, &trial->run, &trial->result);
	trial->result.fired = trial->run.stats.debugged_pid ? trial->result.fired : 0;
	return 0;
}
