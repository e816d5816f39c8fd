#include "cli/experiment_dry_run.h"

#include "base/duration.h"
#include "cgroup/instance_watch.h"
#include "cli/dry_run_rows.h"
#include "experiment/targets.h"
#include "session/session.h"

/* The first instance of each target, which stands for the others in the choice of an engine. */
struct first_instances {
	VEC(struct attach_target) list;
};

static void first_instances_close(struct first_instances *firsts)
{
	VEC_EACH(target, &firsts->list)
		attach_target_close(target);
	VEC_FREE(&firsts->list);
}

static int print_target(const struct experiment *experiment, size_t index,
			struct attach_target *first, struct error *err)
{
	const struct experiment_target *target = &experiment->targets.items[index];
	AUTO(attach_instances_free) struct attach_instances instances = { 0 };

	if (attach_instances_list(&target->selector, &instances, err) < 0)
		return target_error(experiment, index, err);
	if (target_check(experiment, index, &instances, err) < 0)
		return -1;
	VEC_EACH(instance, &instances.list) {
		AUTO(attach_target_close) struct attach_target other = { 0 };
		struct attach_target *opened = first->label ? &other : first;
		AUTO_FREE char *label = xformat("%s: %s", target->name, instance->label);

		if (attach_instance_open(instance, opened, err) < 0)
			return target_error(experiment, index, err);
		dry_run_target(label, opened);
	}
	return 0;
}

static void print_probe(const struct experiment_probe *probe)
{
	AUTO_FREE char *request = probe_describe(&probe->probe);
	AUTO_FREE char *row = xformat("%s: %s, every %s, within %s", probe->name, request,
				      duration_label(probe->every_ns).text,
				      duration_label(probe->probe.within_ns).text);

	dry_run_row("probe", row);
}

static int print_faults(const struct experiment *experiment, const struct experiment_phase *phase,
			size_t index, struct attach_target *target, enum engine_choice engine,
			struct error *err)
{
	const struct ruleset *rules = &phase->rules.items[index];
	AUTO(strings_free) struct strings mechanisms = { 0 };
	struct error fallback_reason = { 0 };

	if (rules->rules.count &&
	    session_predict(target, engine, rules, &mechanisms, &fallback_reason, err) < 0)
		return target_error(experiment, index, err);
	VEC_EACH(fault, &phase->faults) {
		AUTO(text_free) struct text row = { 0 };

		if (fault->target != index)
			continue;
		text_format(&row, "%s: %s", experiment->targets.items[index].name, fault->text);
		if (fault->start_ns)
			text_format(&row, ", after %s", duration_label(fault->start_ns).text);
		if (fault->end_ns < phase->duration_ns)
			text_format(&row, ", for %s",
				    duration_label(fault->end_ns - fault->start_ns).text);
		if (fault_uses_engine(fault) && fault->rule < mechanisms.count)
			text_format(&row, ", by %s", mechanisms.items[fault->rule]);
		dry_run_row("  fault", row.bytes);
	}
	return 0;
}

int experiment_dry_run(const struct experiment *experiment, enum engine_choice engine,
		       struct error *err)
{
	AUTO(first_instances_close) struct first_instances firsts = { 0 };

	for (size_t i = 0; i < experiment->targets.count; i++)
		if (print_target(experiment, i, VEC_ADD(&firsts.list), err) < 0)
			return -1;
	VEC_EACH(probe, &experiment->probes)
		print_probe(probe);
	VEC_EACH(phase, &experiment->phases) {
		AUTO_FREE char *row =
			xformat("%s, for %s", phase->name, duration_label(phase->duration_ns).text);

		dry_run_row("phase", row);
		VEC_EACH(first, &firsts.list)
			if (print_faults(experiment, phase, first - firsts.list.items, first,
					 engine, err) < 0)
				return -1;
	}
	return 0;
}
