#include "live/totals.h"

#include "engine/summary.h"

#include <json-c/json.h>

struct engine_run live_engine_run(struct live *live, const struct ruleset *rules)
{
	return (struct engine_run){ .rules = rules,
				    .record = SF_RECORD_FAULTS | SF_RECORD_PROCESSES |
					      SF_RECORD_STATS,
				    .sink = live_sink(live),
				    .without_rates = !live_wants_rates(live) };
}

struct trace_totals trace_totals_of(const struct session *session)
{
	const struct engine *recorder = session->recorder ? session->recorder : session->engine;

	return (struct trace_totals){
		.fired = engine_fired_total(session->engine, session->rules),
		.lost = engine_losses(recorder).lost,
		.recorder = recorder->name,
		.event_log_summary = engine_summary_json(session->engine, session->rules),
	};
}

void trace_totals_free(struct trace_totals *totals)
{
	json_object_put(totals->event_log_summary);
}
