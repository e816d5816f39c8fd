#include "experiment/experiment.h"

#include "base/clock.h"

#include <sys/param.h>

const char *percentile_name(enum percentile percentile)
{
	static const char *const names[] = { [P50] = "p50", [P95] = "p95", [P99] = "p99" };

	return names[percentile];
}

bool fault_uses_engine(const struct experiment_fault *fault)
{
	return fault->kind == EXPERIMENT_RULE || fault->kind == EXPERIMENT_CONDITION;
}

uint64_t fault_next_change(const struct experiment_fault *fault, uint64_t from_ns)
{
	if (from_ns <= fault->start_ns)
		return fault->start_ns;
	if (fault->kind != EXPERIMENT_KILL)
		return from_ns <= fault->end_ns ? fault->end_ns : NEVER;
	if (!fault->every_ns)
		return NEVER;
	uint64_t next = fault->start_ns + roundup(from_ns - fault->start_ns, fault->every_ns);

	return next < fault->end_ns ? next : NEVER;
}

bool phase_concerns(const struct experiment_phase *phase, size_t target)
{
	VEC_EACH(fault, &phase->faults)
		if (fault->target == target)
			return true;
	return false;
}

static void phase_free(struct experiment_phase *phase)
{
	VEC_EACH(fault, &phase->faults)
		free(fault->text);
	VEC_EACH(rules, &phase->rules)
		ruleset_free(rules);
	VEC_FREE(&phase->faults);
	VEC_FREE(&phase->rules);
	VEC_FREE(&phase->expectations);
}

void experiment_free(struct experiment *experiment)
{
	VEC_EACH(target, &experiment->targets)
		pids_free(&target->selector.pids);
	VEC_EACH(probe, &experiment->probes)
		codec_free(&probe_codec, &probe->probe);
	VEC_EACH(phase, &experiment->phases)
		phase_free(phase);
	VEC_FREE(&experiment->targets);
	VEC_FREE(&experiment->probes);
	VEC_FREE(&experiment->phases);
	json_object_put(experiment->document);
}
