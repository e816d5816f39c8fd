#include "live/totals.h"

#include "base/json_write.h"
#include "engine/unfired.h"

static struct json_object *summarise_rule(const struct engine *engine, const struct ruleset *rules,
					  size_t index)
{
	AUTO_FREE char *why = explain_unfired_rule(engine, rules, index);
	struct json_object *rule = json_new_object();

	json_put_string(rule, "rule", rules->rules.items[index].text);
	json_put_u64(rule, "matched", engine_rule_counts(engine, index).matched);
	json_put_u64(rule, "fired", engine_rule_counts(engine, index).fired);
	if (engine_rule_counts(engine, index).missed)
		json_put_u64(rule, "missed", engine_rule_counts(engine, index).missed);
	json_put_string(rule, "reason", why);
	return rule;
}

static struct json_object *summary_json(const struct engine *engine, const struct ruleset *rules)
{
	const struct sf_loss_stats losses = engine_losses(engine);
	struct json_object *summary = json_new_object();

	json_put_string(summary, "type", "summary");
	json_put_int(summary, "version", 1);
	json_put_string(summary, "engine", engine->name);
	json_put_string(summary, "hook", engine->hook);
	json_put_u64(summary, "fired", engine_fired_total(engine, rules));
	json_put_u64(summary, "lost", losses.lost);
	json_put_u64(summary, "uncounted", losses.uncounted);
	json_put_u64(summary, "unreadable", losses.unreadable + losses.unknown_ends);
	json_put_u64(summary, "seed", rules->seed);

	struct json_object *list = json_put(summary, "rules", json_new_array());

	for (size_t i = 0; i < rules->rules.count; i++)
		json_append(list, summarise_rule(engine, rules, i));
	return summary;
}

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
		.event_log_summary = summary_json(session->engine, session->rules),
	};
}

void trace_totals_free(struct trace_totals *totals)
{
	json_object_put(totals->event_log_summary);
}
