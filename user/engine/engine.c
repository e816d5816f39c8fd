#include "engine/engine.h"

#include "base/suggest.h"

static const char *const choice_names[] = {
	[ENGINE_AUTO] = "auto",		[ENGINE_PTRACE] = "ptrace",   [ENGINE_EBPF] = "ebpf",
	[ENGINE_OVERRIDE] = "override", [ENGINE_FMODRET] = "fmodret", [ENGINE_LSM] = "lsm",
};

int engine_choice_parse(const char *text, enum engine_choice *out, struct error *err)
{
	struct suggestion nearest = { .typed = text };

	for (*out = 0; *out < COUNT_OF(choice_names); ++*out) {
		if (strcasecmp(text, choice_names[*out]) == 0)
			return 0;
		suggestion_offer(&nearest, choice_names[*out]);
	}
	error_fill(err, EINVAL, "unknown engine \"%s\"", text);
	return suggestion_hint(&nearest, "use auto, ebpf, ptrace, override, fmodret or lsm", err);
}

const char *engine_choice_name(enum engine_choice choice)
{
	return choice_names[choice];
}

void engine_arm(struct engine *engine)
{
	__atomic_store_n(&engine->program->header.state, SF_ARMED, __ATOMIC_SEQ_CST);
}

bool engine_is_idle(const struct engine *engine)
{
	return !engine->ops->is_idle || engine->ops->is_idle(engine);
}

bool engine_counts_reached(const struct engine *engine, const struct ruleset *rules)
{
	for (size_t i = 0; i < rules->rules.count; i++)
		if (!rules->rules.items[i].max_faults ||
		    engine_fired(engine, i) < rules->rules.items[i].max_faults)
			return false;
	return rules->rules.count > 0;
}

void engine_disarm(struct engine *engine)
{
	__atomic_store_n(&engine->program->header.state, SF_DISARMED, __ATOMIC_SEQ_CST);
}

void engine_disarm_sync(struct engine *engine)
{
	bool was_armed = engine->program->header.state == SF_ARMED;

	engine_disarm(engine);
	if (was_armed && engine->ops->sync)
		engine->ops->sync(engine);
}

void engine_flush(struct engine *engine)
{
	if (engine->ops->poll)
		engine->ops->poll(engine);
}

uint64_t engine_fired(const struct engine *engine, size_t rule)
{
	return sf_fired(&engine->program->rules[rule], &engine->program->rule_stats[rule]);
}

uint64_t engine_fired_total(const struct engine *engine, const struct ruleset *rules)
{
	uint64_t total = 0;

	for (size_t i = 0; i < rules->rules.count; i++)
		total += engine_fired(engine, i);
	return total;
}

void engine_close(struct engine *engine)
{
	engine->ops->close(engine);
}
