#include "cli/engine_summary.h"

#include "cli/event_log.h"
#include "cli/message.h"
#include "engine/unfired.h"

#define MAX_WARNINGS 20
#define EXIT_LOADER_FAILED 127

void engine_summary_announce(const struct session *session)
{
	const struct engine *engine = session->engine;
	const struct error *fallback_reason = &session->fallback_reason;

	VEC_EACH(rule, &session->rules->rules)
		if (rule_limits_io(rule))
			message("an I/O limit of the target's cgroup carries %s", rule->text);
	if (session->no_sampler_reason.message[0])
		message("warning: " NO_SAMPLER_WARNING ": %s", session->no_sampler_reason.message);
	if (session->choice != ENGINE_AUTO)
		return;
	if (engine->hook)
		message("engine %s (%s hook): the fastest that supports all the rules",
			engine->name, engine->hook);
	else if (fallback_reason->message[0])
		message("engine %s: %s", engine->name, fallback_reason->message);
	if (!engine_is_tracer(engine) && (!engine->hook || strcmp(engine->hook, PACKETS_HOOK) == 0))
		return;
	for (size_t i = 0; i < session->rules->rules.count; i++)
		if (engine_rule_on_packets(engine, i))
			message("engine ebpf (%s hook) carries %s", PACKETS_HOOK,
				session->rules->rules.items[i].text);
}

static void warn_count(uint64_t count, const char *thing, const char *what)
{
	if (count)
		message("warning: %" PRIu64 " %s%s %s", count, thing, plural(count), what);
}

void engine_summary_warn_of_losses(const struct engine *engine, const struct ruleset *rules)
{
	const struct sf_loss_stats losses = engine_losses(engine);
	uint64_t missed = 0;

	for (size_t i = 0; i < rules->rules.count; i++)
		missed += engine_rule_counts(engine, i).missed;
	warn_count(losses.lost, "event", "lost in a flood; the counts of faults are still exact");
	warn_count(losses.uncounted, "call", "let through uncounted, for lack of kernel memory");
	warn_count(missed, "call",
		   "due for a fault ended before reaching an LSM hook, and got none");
	warn_count(losses.unseized, "new thread", "could not be traced, and got no faults");
	warn_count(losses.unreadable, "file name",
		   "unreadable to eBPF, and so not matched; --engine ptrace can read them all");
	warn_count(losses.unknown_ends, "socket address lookup",
		   "failed, so peer= and local= did not match there");
	warn_count(engine_packet_losses(engine).unsent, "packet",
		   "could not be delayed or answered with a reset, and got dropped instead");
	if (engine_packet_losses(engine).relay_died)
		message("warning: the process \"relay\" was killed, which ended peer-down and "
			"peer-slow early");
}

void engine_summary_warn(const struct engine *engine, const struct ruleset *rules)
{
	size_t unfired = 0;

	for (size_t i = 0; i < rules->rules.count; i++) {
		AUTO_FREE char *why = explain_unfired_rule(engine, rules, i);
		AUTO_FREE char *rule = rule_display_text(rules->rules.items[i].text);

		if (why && ++unfired <= MAX_WARNINGS)
			message("warning: %s never fired: %s", rule, why);
	}
	warn_count(unfired > MAX_WARNINGS ? unfired - MAX_WARNINGS : 0, "more rule", "never fired");
	engine_summary_warn_of_losses(engine, rules);
}

void engine_summary_hint_loader(const struct session *session)
{
	const struct ruleset *rules = session->rules;

	if (wait_status_code(session->wait_status) == EXIT_LOADER_FAILED &&
	    !rules->start.after_loader && !rules->start.delay_ns &&
	    engine_fired_total(session->engine, rules))
		message("hint: status %d may mean that a fault hit the dynamic loader; "
			"--start-after loader starts the faults after it",
			EXIT_LOADER_FAILED);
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
