#include "engine/engine.h"

#include "base/suggest.h"
#include "engine/ebpf.h"
#include "engine/program.h"
#include "engine/tracer.h"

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

int engine_open(enum engine_choice choice, const struct engine_needs *needs, struct engine **out,
		struct error *err)
{
	if (choice != ENGINE_PTRACE)
		return ebpf_open(choice, needs, out, err);
	*out = tracer_open();
	return 0;
}

static int open_ebpf(const struct engine_request *request, struct engine **out, struct error *err)
{
	const struct ruleset *rules = request->job->rules;
	AUTO(engine_close_at) struct engine *engine = NULL;
	struct engine_needs needs = {
		.calls = ruleset_calls(rules),
		.most_rules = rules->rules.count,
		.record = request->job->record,
		.lanes = request->cgroup,
		.lane_count = 1,
	};

	VEC_EACH(rule, &rules->rules)
		if (ebpf_check_rule(rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	if (!request->cgroup) {
		*err = *request->no_cgroup;
		return error_wrap(err, "eBPF needs a cgroup");
	}
	if (engine_open(request->choice == ENGINE_AUTO ? ENGINE_EBPF : request->choice, &needs,
			&engine, err) < 0)
		return -1;
	VEC_EACH(rule, &rules->rules)
		if (engine->ops->accepts(engine, rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	*out = TAKE(engine);
	return 0;
}

int engine_choose(const struct engine_request *request, struct engine **out,
		  struct error *passed_over, struct error *err)
{
	passed_over->message[0] = '\0';
	if (program_check(request->job->rules, err) < 0)
		return -1;
	if (request->choice >= ENGINE_EBPF)
		return open_ebpf(request, out, err);
	if (request->choice == ENGINE_PTRACE || open_ebpf(request, out, passed_over) < 0)
		*out = tracer_open();
	return 0;
}

void engine_disarm(struct engine *engine)
{
	__atomic_store_n(&engine->program->header.state, SF_DISARMED, __ATOMIC_SEQ_CST);
}

void engine_flush(struct engine *engine)
{
	if (engine->ops->work)
		engine->ops->work(engine);
}

uint64_t engine_fired(const struct engine *engine, size_t rule)
{
	return sf_fired(&engine->program->rules[rule], &engine->program->tallies[rule]);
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
