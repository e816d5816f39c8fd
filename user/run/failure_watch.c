#include "run/failure_watch.h"

static bool is_asked_for(const struct engine_run *original, const struct event *event)
{
	return event->type != EVENT_CALL ||
	       (original->record & SF_RECORD_CALLS &&
		(!original->recorded_calls ||
		 call_set_includes(original->recorded_calls, event->call)));
}

static void take(void *context, const struct event *event)
{
	struct failure_watch *watch = context;

	if (watch->takes_all || event->result == -EXDEV || event->result == -EOVERFLOW)
		failure_log_take(&watch->log, event);
	if (is_asked_for(&watch->original, event))
		watch->original.sink.take(watch->original.sink.context, event);
}

int failure_watch_open(struct failure_watch *watch, const struct run_spec *spec,
		       const struct run_resources *resources, struct engine_run *engine_run,
		       struct error *err)
{
	bool records_calls = engine_run->record & SF_RECORD_CALLS;

	if (spec->engine != RUN_ON_PTRACE || (!spec->failures && !resources->refusable_calls))
		return 0;
	*watch = (struct failure_watch){ .takes_all = spec->failures, .original = *engine_run };
	engine_run->sink = (struct event_sink){ .take = take, .context = watch };
	engine_run->record |= SF_RECORD_CALLS;
	if (watch->takes_all || (records_calls && !engine_run->recorded_calls)) {
		engine_run->recorded_calls = NULL;
		return 0;
	}
	if (call_set_parse(resources->refusable_calls, &watch->calls, err) < 0)
		return -1;
	if (records_calls)
		call_set_join(&watch->calls, engine_run->recorded_calls);
	engine_run->recorded_calls = &watch->calls;
	return 0;
}
