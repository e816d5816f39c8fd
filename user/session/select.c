#include "session/select.h"

#include "ebpf/engine.h"
#include "engine/compile.h"
#include "ptrace/engine.h"

#include <errno.h>

static int open_hook(enum engine_choice hook, const struct engine_config *config,
		     const struct ruleset *rules, struct engine **out, struct error *err)
{
	AUTO(engine_close_at) struct engine *engine = NULL;

	VEC_EACH(rule, &rules->rules)
		if (ebpf_check_rule(hook, rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	if (ebpf_open(hook, config, &engine, err) < 0)
		return -1;
	VEC_EACH(rule, &rules->rules)
		if (engine_accepts(engine, rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	*out = TAKE(engine);
	return 0;
}

/*
 * A kprobe cannot read a name that is not in memory yet, so fmodret comes first for rules that
 * compare names. A campaign has no rules here: it takes the hook that supports the most.
 */
static const enum engine_choice *order_of_hooks(const struct ruleset *rules)
{
	static const enum engine_choice usual[] = { ENGINE_OVERRIDE, ENGINE_FMODRET, ENGINE_LSM,
						    0 };
	static const enum engine_choice for_names[] = { ENGINE_FMODRET, ENGINE_OVERRIDE, ENGINE_LSM,
							0 };

	return ruleset_features(rules) & SF_FEATURE_NAMES ? for_names : usual;
}

/* Opens the hook that was named, or else the first that loads and supports the rules. */
static int open_some_hook(enum engine_choice choice, const struct engine_config *config,
			  const struct ruleset *rules, struct engine **out, struct error *err)
{
	AUTO(text_free) struct text reasons = { 0 };

	if (choice > ENGINE_EBPF || !call_set_next(&config->calls, NULL))
		return open_hook(choice, config, rules, out, err);
	for (const enum engine_choice *hook = order_of_hooks(rules); *hook; hook++) {
		if (open_hook(*hook, config, rules, out, err) == 0)
			return 0;
		text_format(&reasons, "%s%s: %s", reasons.length ? "; " : "",
			    engine_choice_name(*hook), err->message);
	}
	error_fill(err, EOPNOTSUPP, "no eBPF hook can inject (%s)", reasons.bytes);
	return error_hint(err, "use --engine ptrace, or auto; `sysfault doctor` says more");
}

int engine_open(enum engine_choice choice, const struct engine_config *config, struct engine **out,
		struct error *err)
{
	if (choice != ENGINE_PTRACE)
		return open_some_hook(choice, config, &(struct ruleset){ 0 }, out, err);
	*out = tracer_open();
	return 0;
}

int engine_lacks_cgroup(const struct error *cause, struct error *err)
{
	*err = *cause;
	if (cause->code != EACCES)
		return error_wrap(err, "eBPF needs a cgroup");
	error_fill(err, EACCES, "eBPF needs root");
	return error_hint(err, "%s", cause->hint);
}

static int config_of(const struct engine_request *request, struct engine_config *out,
		     struct error *err)
{
	*out = (struct engine_config){
		.max_rules = request->run->rules->rules.count,
		.record = request->run->record,
		.features = ruleset_features(request->run->rules),
		.cgroups = request->cgroup,
		.slot_count = 1,
		.target = request->target,
	};
	return request->cgroup ? 0 : engine_lacks_cgroup(request->no_cgroup, err);
}

static int open_ebpf(const struct engine_request *request, struct engine **out, struct error *err)
{
	const struct ruleset *rules = request->run->rules;
	struct engine_config config;

	VEC_EACH(rule, &rules->rules)
		if (ebpf_check_rule(ENGINE_EBPF, rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	if (config_of(request, &config, err) < 0)
		return -1;
	config.calls = ruleset_calls(rules);
	config.all_calls = true;
	return open_some_hook(request->choice, &config, rules, out, err);
}

int engine_open_recorder(const struct engine_request *request, struct engine **out,
			 struct error *err)
{
	struct engine_config config;

	return config_of(request, &config, err) < 0 ? -1
						    : ebpf_open(ENGINE_EBPF, &config, out, err);
}

static bool prefers_ptrace(const struct ruleset *rules, struct error *reason)
{
	VEC_EACH(rule, &rules->rules) {
		if (!rule_prefers_ptrace(rule))
			continue;
		error_fill(reason, EOPNOTSUPP, "%s: --engine ebpf is faster, but lacks %s",
			   rule->origin, rule_prefers_ptrace(rule));
		return true;
	}
	return false;
}

int engine_choose(const struct engine_request *request, struct engine **out,
		  struct error *fallback_reason, struct error *err)
{
	fallback_reason->message[0] = '\0';
	if (compile_check(request->run->rules, err) < 0)
		return -1;
	if (request->choice >= ENGINE_EBPF)
		return open_ebpf(request, out, err);
	if (request->choice == ENGINE_PTRACE ||
	    prefers_ptrace(request->run->rules, fallback_reason) ||
	    open_ebpf(request, out, fallback_reason) < 0)
		*out = tracer_open();
	return 0;
}

bool engine_supports(enum engine_choice choice, const struct rule *rule)
{
	struct error ignored;

	return choice == ENGINE_PTRACE || ebpf_check_rule(choice, rule, &ignored) == 0;
}

enum engine_choice engine_predict(const struct rule *rule, unsigned working)
{
	for (enum engine_choice hook = ENGINE_OVERRIDE; hook <= ENGINE_LSM; hook++)
		if (working & 1U << hook && engine_supports(hook, rule) &&
		    !rule_prefers_ptrace(rule))
			return hook;
	return working & 1U << ENGINE_PTRACE ? ENGINE_PTRACE : ENGINE_AUTO;
}
