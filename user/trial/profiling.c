#include "trial/profiling.h"

#include "run/state.h"

static const char *name_service(const void *services, unsigned port, const char *socket)
{
	const struct service *service = service_at(services, port, socket);

	return service ? service->name : NULL;
}

static int set_scope(struct run *run, UNUSED struct error *err)
{
	((struct profiler *)run->recorder.extension)->scope = (struct profile_scope){
		.directory = run->target->directory,
		.with_runtime = run->spec->env->with_runtime,
		.in_service = &run->stats->became_ready,
		.service_at = run->target->services.list.count ? name_service : NULL,
		.services = &run->target->services,
	};
	return 0;
}

struct run_extension profiling_extension(void)
{
	return (struct run_extension){ &profiler_codec, .observe = profiler_take,
				       .open = set_scope };
}

struct profiler *profiling_result(struct run_result *run)
{
	struct profiler *profiler = run->extension;

	profile_mark_launchers(&profiler->profile, &run->details.launchers);
	return profiler;
}
