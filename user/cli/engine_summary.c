#include "cli/engine_summary.h"

#include "cli/message.h"
#include "engine/summary.h"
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

void engine_summary_warn_of_losses(const struct engine *engine, const struct ruleset *rules)
{
	AUTO(strings_free) struct strings losses = engine_describe_losses(engine, rules);

	VEC_EACH(loss, &losses)
		message("warning: %s", *loss);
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
	if (unfired > MAX_WARNINGS)
		message("warning: %zu more rule%s never fired", unfired - MAX_WARNINGS,
			plural(unfired - MAX_WARNINGS));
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
