#include "run/triggers.h"

#include "run/file_watch.h"
#include "run/injection.h"
#include "run/setup.h"

#include <string.h>

static bool has_phase(const struct run_spec *spec, const char *name)
{
	for (const struct phase *const *phase = spec->phases; *phase; phase++)
		if (strcmp((*phase)->name, name) == 0)
			return true;
	return false;
}

int triggers_check(const struct run_spec *spec, struct error *err)
{
	for (size_t i = 0; i < spec->faults->count; i++) {
		const struct trigger *trigger = &spec->faults->faults[i].trigger;

		if (trigger->kind == TRIGGER_PHASE && !has_phase(spec, or_empty(trigger->phase)))
			return error_set(
				err, "fault %zu waits for the phase \"%s\", which the run lacks",
				i + 1, or_empty(trigger->phase));
	}
	return 0;
}

static bool is_due(const struct run *run, const struct trigger *trigger, const struct phase *phase)
{
	if (trigger->kind == TRIGGER_PHASE)
		return strcmp(trigger->phase, phase->name) == 0;
	if (trigger->kind == TRIGGER_AFTER_FAULT)
		return run->recorder.details.hits.items[trigger->fault].fired;
	return phase != &phase_set_up;
}

int triggers_begin_phase(struct phase_context *context, const struct phase *phase,
			 struct error *err)
{
	struct run *run = context->run;
	const struct run_spec *spec = run->spec;

	run_count_hits(run, NULL);
	for (size_t i = 0; i < spec->faults->count; i++) {
		if (!run->waiting[i] || !is_due(run, &spec->faults->faults[i].trigger, phase))
			continue;
		run_begin_fault(run, i);
		if (fault_set_rule(spec->faults, i))
			continue;
		if (fault_is_crash(&spec->faults->faults[i])) {
			file_watch_crash(run, i);
			continue;
		}
		if (!spec->extension.apply)
			return error_set(err, "the trial's source cannot apply fault %zu", i + 1);
		if (spec->extension.apply(context, i, err) < 0)
			return -1;
	}
	return 0;
}
