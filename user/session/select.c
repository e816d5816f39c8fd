#include "session/select.h"

#include "ebpf/engine.h"
#include "ebpf/sampler.h"
#include "engine/compile.h"
#include "packets/engine.h"
#include "ptrace/engine.h"
#include "throttle/engine.h"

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

/* `rules` are those of the request that act on calls. */
static int open_ebpf(const struct engine_request *request, const struct ruleset *rules,
		     struct engine **out, struct error *err)
{
	struct engine_config config;

	VEC_EACH(rule, &rules->rules)
		if ((packets_have_condition(rule) && packets_check_rule(rule, err) < 0) ||
		    ebpf_check_rule(ENGINE_EBPF, rule, err) < 0)
			return error_wrap(err, "%s", rule->origin);
	if (config_of(request, &config, err) < 0)
		return -1;
	config.features = ruleset_features(rules);
	config.calls = ruleset_calls(rules);
	config.all_calls = true;
	config.without_rates = request->run->without_rates && !rules->rules.count;
	return open_some_hook(request->choice, &config, rules, out, err);
}

int engine_open_recorder(const struct engine_request *request, struct engine **out,
			 struct error *err)
{
	struct engine_config config;

	return config_of(request, &config, err) < 0 ? -1
						    : ebpf_open(ENGINE_EBPF, &config, out, err);
}

int engine_open_sampler(const struct engine_request *request, struct engine **out,
			struct error *err)
{
	const struct engine_run *run = request->run;
	struct engine_config config;

	if (config_of(request, &config, err) < 0)
		return -1;
	config.max_rules = 0;
	config.features = 0;
	config.sampled_rules = sampler_rule_count(run->sampled_engine, run->rules);
	return ebpf_open(ENGINE_EBPF, &config, out, err);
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

bool engine_supports_on_packets(const struct rule *rule)
{
	struct error ignored;

	return packets_check_rule(rule, &ignored) == 0;
}

static int open_packets(const struct engine_request *request, struct engine **out,
			struct error *err)
{
	const struct packets_config config = { request->run->rules, request->cgroup,
					       request->target != NULL, request->dry_run };

	if (!request->cgroup)
		return engine_lacks_cgroup(request->no_cgroup, err);
	if (request->cgroup->path)
		return packets_open(&config, out, err);
	error_fill(err, EOPNOTSUPP,
		   "cgroup BPF needs a whole cgroup, and this target is only some processes");
	return error_hint(err,
			  "name it with --container, --unit or --cgroup, or use --engine auto");
}

/* No other engine has these rules, so there is no choice and no fallback. */
static int open_throttle(const struct engine_request *request, struct engine **out,
			 struct error *err)
{
	const struct ruleset *rules = request->run->rules;

	VEC_EACH(rule, &rules->rules)
		if (rule_limits_io(rule))
			return request->target ? throttle_open(rules, request->target, out, err)
					       : engine_refuse_io_limit(rule, err);
	return 0;
}

static bool has_rules_on_packets(const struct ruleset *rules)
{
	VEC_EACH(rule, &rules->rules)
		if (engine_supports_on_packets(rule))
			return true;
	return false;
}

/* The copy shares what the rules point to. */
static struct ruleset rules_on_calls(const struct ruleset *all)
{
	struct ruleset rest = { .seed = all->seed, .start = all->start };

	VEC_EACH(rule, &all->rules)
		if (!engine_supports_on_packets(rule) && !rule_limits_io(rule))
			*VEC_ADD(&rest.rules) = *rule;
	return rest;
}

int engine_choose(const struct engine_request *request, struct engine **out,
		  struct error *fallback_reason, struct error *err)
{
	const struct ruleset *all = request->run->rules;
	struct ruleset rest = rules_on_calls(all);
	AUTO_FREE UNUSED struct rule *copies = rest.rules.items;
	AUTO(engine_close_at) struct engine *packets = NULL;
	AUTO(engine_close_at) struct engine *throttle = NULL;
	bool is_auto = request->choice == ENGINE_AUTO;
	struct error *why_not = is_auto ? fallback_reason : err;

	fallback_reason->message[0] = '\0';
	if (compile_check(all, err) < 0 || open_throttle(request, &throttle, err) < 0)
		return -1;
	if (request->choice == ENGINE_PTRACE ||
	    (has_rules_on_packets(all) && open_packets(request, &packets, why_not) < 0) ||
	    (is_auto && prefers_ptrace(&rest, why_not)) ||
	    open_ebpf(request, &rest, out, why_not) < 0) {
		if (request->choice >= ENGINE_EBPF)
			return -1;
		*out = tracer_open();
	} else {
		fallback_reason->message[0] = '\0';
	}
	if (packets)
		engine_add_packets(*out, TAKE(packets));
	if (throttle)
		engine_add_throttle(*out, TAKE(throttle));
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
