#include "engine/summary.h"

#include "base/json_write.h"
#include "base/text.h"
#include "engine/unfired.h"

#include <inttypes.h>

static void add_count(struct strings *out, uint64_t count, const char *thing, const char *what)
{
	if (count)
		*VEC_ADD(out) = xformat("%" PRIu64 " %s%s %s", count, thing, plural(count), what);
}

struct strings engine_describe_losses(const struct engine *engine, const struct ruleset *rules)
{
	const struct sf_loss_stats losses = engine_losses(engine);
	struct strings out = { 0 };
	uint64_t missed = 0;

	for (size_t i = 0; i < rules->rules.count; i++)
		missed += engine_rule_counts(engine, i).missed;
	add_count(&out, losses.lost, "event",
		  "lost in a flood; the counts of faults are still exact");
	add_count(&out, losses.uncounted, "call",
		  "let through uncounted, for lack of kernel memory");
	add_count(&out, missed, "call",
		  "due for a fault ended before reaching an LSM hook, and got none");
	add_count(&out, losses.unseized, "new thread", "could not be traced, and got no faults");
	add_count(&out, losses.unreadable, "file name",
		  "unreadable to eBPF, and so not matched; --engine ptrace can read them all");
	add_count(&out, losses.unknown_ends, "socket address lookup",
		  "failed, so peer= and local= did not match there");
	add_count(&out, engine_packet_losses(engine).unsent, "packet",
		  "could not be delayed or answered with a reset, and got dropped instead");
	if (engine_packet_losses(engine).relay_died)
		strings_add(&out, "the process \"relay\" was killed, which ended peer-down and "
				  "peer-slow early");
	return out;
}

static struct json_object *summarise_rule(const struct engine *engine, const struct ruleset *rules,
					  size_t index)
{
	AUTO_FREE char *why = explain_unfired_rule(engine, rules, index);
	struct json_object *rule = json_new_object();

	json_put_string(rule, "rule", rules->rules.items[index].text);
	json_put_string(rule, "mechanism", engine_rule_mechanism(engine, index));
	json_put_u64(rule, "matched", engine_rule_counts(engine, index).matched);
	json_put_u64(rule, "fired", engine_rule_counts(engine, index).fired);
	if (engine_rule_counts(engine, index).missed)
		json_put_u64(rule, "missed", engine_rule_counts(engine, index).missed);
	json_put_string(rule, "reason", why);
	return rule;
}

struct json_object *engine_summary_json(const struct engine *engine, const struct ruleset *rules)
{
	const struct sf_loss_stats losses = engine_losses(engine);
	struct json_object *summary = json_new_object();

	json_put_string(summary, "type", "summary");
	json_put_int(summary, "version", EVENT_LOG_VERSION);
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
