#include "experiment/new_result.h"

#include "base/path.h"

#include <sys/utsname.h>
#include <time.h>

static struct phase_result new_phase(const struct experiment *experiment,
				     const struct experiment_phase *phase)
{
	struct phase_result result = { .name = xstrdup(phase->name),
				       .planned_ns = phase->duration_ns,
				       .recover_within_ns = phase->recover_within_ns };

	VEC_EACH(fault, &phase->faults)
		*VEC_ADD(&result.faults) = (struct fault_history){
			.kind = fault->kind,
			.target = xstrdup(experiment->targets.items[fault->target].name),
			.text = xstrdup(fault->text),
		};
	return result;
}

struct experiment_result new_result(const struct experiment *experiment, const char *command)
{
	struct utsname machine = { 0 };
	struct tm utc = { 0 };
	char started[32];

	uname(&machine);
	strftime(started, sizeof(started), "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &utc));

	struct experiment_result result = {
		.name = xstrdup(experiment->name ? experiment->name : path_last(experiment->path)),
		.file = xstrdup(experiment->path),
		.command = xstrdup(command),
		.started = xstrdup(started),
		.host = xstrdup(machine.nodename),
		.kernel = xstrdup(machine.release),
		.sysfault_version = xstrdup(SYSFAULT_VERSION),
	};

	VEC_EACH(probe, &experiment->probes)
		*VEC_ADD(&result.probes) = (struct probe_history){
			.name = xstrdup(probe->name),
			.description = probe_describe(&probe->probe),
			.every_ns = probe->every_ns,
			.within_ns = probe->probe.within_ns,
		};
	VEC_EACH(phase, &experiment->phases)
		*VEC_ADD(&result.phases) = new_phase(experiment, phase);
	return result;
}
