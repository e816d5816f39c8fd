#include "cli/experiment_dry_run.h"

#include "base/duration.h"
#include "base/quote.h"
#include "cgroup/instance_watch.h"
#include "experiment/targets.h"

#include <stdio.h>

static void print_row(const char *label, char *text)
{
	AUTO_FREE char *owned = text, *printable = quote_string(text);

	printf("%-8s %s\n", label, printable);
}

int experiment_dry_run(const struct experiment *experiment, UNUSED enum engine_choice engine,
		       struct error *err)
{
	for (size_t i = 0; i < experiment->targets.count; i++) {
		const struct experiment_target *target = &experiment->targets.items[i];
		AUTO(attach_instances_free) struct attach_instances instances = { 0 };

		if (attach_instances_list(&target->selector, &instances, err) < 0)
			return target_error(experiment, i, err);
		if (target_check(experiment, i, &instances, err) < 0)
			return -1;
		VEC_EACH(instance, &instances.list)
			print_row("target", xformat("%s: %s", target->name, instance->label));
	}
	VEC_EACH(phase, &experiment->phases) {
		print_row("phase", xformat("%s, for %s", phase->name,
					   duration_label(phase->duration_ns).text));
		VEC_EACH(fault, &phase->faults)
			print_row("  fault",
				  xformat("%s: %s", experiment->targets.items[fault->target].name,
					  fault->text));
	}
	return 0;
}
