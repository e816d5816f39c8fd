#include "engine/engine.h"

#include "base/clock.h"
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

int engine_accepts(const struct engine *engine, const struct rule *rule, struct error *err)
{
	return engine->ops->accepts(engine, rule, err);
}

bool engine_is_tracer(const struct engine *engine)
{
	return engine->ops->add_child != NULL;
}

void engine_set_recorder(struct engine *engine, struct engine *recorder)
{
	engine->ops->set_recorder(engine, recorder);
}

int engine_load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	return engine->ops->load(engine, run, err);
}

void engine_close(struct engine *engine)
{
	engine->ops->close(engine);
}

int engine_add_child(struct engine *engine, pid_t pid, struct error *err)
{
	return engine->ops->add_child ? engine->ops->add_child(engine, pid, err) : 0;
}

int engine_pre_exec(struct engine *engine)
{
	return engine->ops->pre_exec ? engine->ops->pre_exec(engine) : 0;
}

int engine_attach(struct engine *engine, const struct attach_target *target, struct error *err)
{
	return engine->ops->attach(engine, target, err);
}

void engine_detach(struct engine *engine)
{
	if (engine->ops->detach)
		engine->ops->detach(engine);
}

bool engine_handle_wait(struct engine *engine, pid_t pid, int wait_status)
{
	return !engine->ops->handle_wait || engine->ops->handle_wait(engine, pid, wait_status);
}

uint64_t engine_poll(struct engine *engine)
{
	return engine->ops->poll(engine);
}

void engine_flush(struct engine *engine)
{
	engine_poll(engine);
}

bool engine_is_idle(const struct engine *engine)
{
	return engine->ops->is_idle(engine);
}

const struct stack *engine_stop_and_unwind(struct engine *engine, pid_t tid)
{
	return engine->ops->stop_and_unwind ? engine->ops->stop_and_unwind(engine, tid) : NULL;
}

const struct stack *engine_unwind_watched(struct engine *engine, pid_t tid)
{
	return engine->ops->unwind_watched(engine, tid);
}

void engine_arm(struct engine *engine)
{
	__atomic_store_n(&engine->program->header.state, SF_ARMED, __ATOMIC_SEQ_CST);
}

void engine_delay_start(struct engine *engine, uint64_t delay_ns)
{
	__atomic_store_n(&engine->program->header.start_ns, delay_ns ? clock_now() + delay_ns : 0,
			 __ATOMIC_SEQ_CST);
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

void engine_pause_rule(struct engine *engine, size_t rule, bool paused)
{
	struct sf_rule *loaded = &engine->program->rules[rule];

	if (paused)
		__atomic_fetch_or(&loaded->flags, SF_RULE_PAUSED, __ATOMIC_SEQ_CST);
	else
		__atomic_fetch_and(&loaded->flags, (uint8_t)~SF_RULE_PAUSED, __ATOMIC_SEQ_CST);
}

struct rule_counts engine_rule_counts(const struct engine *engine, size_t rule)
{
	const struct sf_rule_stats *stats = &engine->program->rule_stats[rule];

	return (struct rule_counts){
		.fired = sf_fired(&engine->program->rules[rule], stats),
		.matched = stats->matched,
		.filtered = stats->filtered,
		.shadowed = stats->shadowed,
		.missed = stats->missed,
	};
}

uint64_t engine_fired_total(const struct engine *engine, const struct ruleset *rules)
{
	uint64_t total = 0;

	for (size_t i = 0; i < rules->rules.count; i++)
		total += engine_rule_counts(engine, i).fired;
	return total;
}

bool engine_counts_reached(const struct engine *engine, const struct ruleset *rules)
{
	for (size_t i = 0; i < rules->rules.count; i++)
		if (!rules->rules.items[i].max_faults ||
		    engine_rule_counts(engine, i).fired < rules->rules.items[i].max_faults)
			return false;
	return rules->rules.count > 0;
}

struct sf_loss_stats engine_losses(const struct engine *engine)
{
	return engine->program->header.losses;
}
