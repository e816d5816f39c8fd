#include "engine/engine.h"

#include "base/clock.h"
#include "base/suggest.h"

#include <sys/param.h>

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

void engine_add_packets(struct engine *engine, struct engine *packets)
{
	engine->packets = packets;
	if (!engine->hook && !engine_is_tracer(engine))
		engine->hook = packets->hook;
}

bool engine_rule_on_packets(const struct engine *engine, size_t rule)
{
	return engine->packets && engine->packets->ops->carries(engine->packets, rule);
}

void engine_add_throttle(struct engine *engine, struct engine *throttle)
{
	engine->throttle = throttle;
}

int engine_refuse_io_limit(const struct rule *rule, struct error *err)
{
	if (!rule_limits_io(rule))
		return 0;
	error_fill(err, EOPNOTSUPP, "%s: rate= and iops= limit the cgroup of a running target",
		   rule->origin);
	return error_hint(err, "use attach, trace or experiment on one, or else disk-slow:delay=T");
}

/* Goes through the engines that carry rules beside `engine`, from `previous` = NULL. */
static struct engine *next_helper(const struct engine *engine, const struct engine *previous)
{
	if (!previous && engine->packets)
		return engine->packets;
	return previous == engine->throttle ? NULL : engine->throttle;
}

#define HELPERS_EACH(helper, engine)                                                               \
	for (struct engine *helper = next_helper(engine, NULL); helper;                            \
	     helper = next_helper(engine, helper))

/* The engine in whose program the rule is active. */
static const struct engine *carrier_of(const struct engine *engine, size_t rule)
{
	HELPERS_EACH(helper, engine)
		if (helper->ops->carries(helper, rule))
			return helper;
	return engine;
}

struct rule_hold engine_rule_hold(const struct engine *engine, size_t rule)
{
	return engine->packets->ops->hold(engine->packets, rule);
}

const char *engine_rule_mechanism(const struct engine *engine, size_t rule)
{
	const struct engine *carrier = carrier_of(engine, rule);

	return carrier->hook ? carrier->hook : carrier->name;
}

/* A helper has no matcher that would read the program, so a change takes effect at a poll. */
static uint64_t update_helpers(struct engine *engine)
{
	uint64_t next = NEVER;

	HELPERS_EACH(helper, engine) {
		uint64_t change = helper->ops->poll(helper);

		next = MIN(next, change);
	}
	return next;
}

int engine_load(struct engine *engine, const struct engine_run *run, struct error *err)
{
	VEC_EACH(rule, &run->rules->rules)
		if (!engine->throttle && engine_refuse_io_limit(rule, err) < 0)
			return -1;
	if (engine->ops->load(engine, run, err) < 0)
		return -1;
	for (size_t i = 0; i < run->rules->rules.count; i++)
		if (carrier_of(engine, i) != engine)
			engine->program->rules[i].flags |= SF_RULE_PAUSED;
	HELPERS_EACH(helper, engine)
		if (helper->ops->load(helper, run, err) < 0)
			return -1;
	return 0;
}

void engine_close(struct engine *engine)
{
	if (engine->packets)
		engine->packets->ops->close(engine->packets);
	if (engine->throttle)
		engine->throttle->ops->close(engine->throttle);
	engine->packets = engine->throttle = NULL;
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
	uint64_t change = update_helpers(engine), due = engine->ops->poll(engine);

	return MIN(change, due);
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

static void set_state(struct engine *engine, enum sf_state state)
{
	__atomic_store_n(&engine->program->header.state, state, __ATOMIC_SEQ_CST);
	HELPERS_EACH(helper, engine)
		__atomic_store_n(&helper->program->header.state, state, __ATOMIC_SEQ_CST);
	update_helpers(engine);
}

void engine_arm(struct engine *engine)
{
	set_state(engine, SF_ARMED);
}

void engine_delay_start(struct engine *engine, uint64_t delay_ns)
{
	uint64_t start = delay_ns ? clock_now() + delay_ns : 0;

	__atomic_store_n(&engine->program->header.start_ns, start, __ATOMIC_SEQ_CST);
	HELPERS_EACH(helper, engine)
		__atomic_store_n(&helper->program->header.start_ns, start, __ATOMIC_SEQ_CST);
	update_helpers(engine);
}

void engine_disarm(struct engine *engine)
{
	set_state(engine, SF_DISARMED);
}

void engine_disarm_sync(struct engine *engine)
{
	bool was_armed = engine->program->header.state == SF_ARMED;

	engine_disarm(engine);
	for (struct engine *each = engine; was_armed && each; each = each->packets)
		if (each->ops->sync)
			each->ops->sync(each);
}

void engine_pause_rule(struct engine *engine, size_t rule, bool paused)
{
	struct sf_rule *loaded = &carrier_of(engine, rule)->program->rules[rule];

	if (paused)
		__atomic_fetch_or(&loaded->flags, SF_RULE_PAUSED, __ATOMIC_SEQ_CST);
	else
		__atomic_fetch_and(&loaded->flags, (uint8_t)~SF_RULE_PAUSED, __ATOMIC_SEQ_CST);
	update_helpers(engine);
}

struct rule_counts engine_rule_counts(const struct engine *engine, size_t rule)
{
	const struct sf_program *program = carrier_of(engine, rule)->program;
	const struct sf_rule_stats *stats = &program->rule_stats[rule];

	return (struct rule_counts){
		.fired = sf_fired(&program->rules[rule], stats),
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

struct packet_losses engine_packet_losses(const struct engine *engine)
{
	return engine->packets ? engine->packets->ops->packet_losses(engine->packets)
			       : (struct packet_losses){ 0 };
}
