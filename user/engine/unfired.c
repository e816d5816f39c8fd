#include "engine/unfired.h"

static void explain_uncalled(const struct rule *rule, struct text *why)
{
	const struct syscall *first = call_set_next(&rule->calls, NULL);

	if (!first) {
		text_add(why, "it names no system call");
		return;
	}
	if (call_set_next(&rule->calls, first))
		text_add(why, "its system calls were never called");
	else
		text_format(why, "%s was never called", first->name);
	CALL_SET_EACH(call, &rule->calls) {
		const char *successor = syscall_successor(call);
		const struct syscall *variant = syscall_variant(call);

		if (syscall_has_vdso(call)) {
			text_format(why,
				    "; the C library answers %s from the vDSO, without entering "
				    "the kernel",
				    call->name);
			return;
		}
		if (successor && !call_set_includes(&rule->calls, syscall_named(successor))) {
			text_format(why, "; for %s, the C library usually calls %s", call->name,
				    successor);
			return;
		}
		if (variant && !call_set_includes(&rule->calls, variant)) {
			text_format(why, "; for %s, a 32-bit program may call %s", call->name,
				    variant->name);
			return;
		}
	}
}

static void explain_harmless(const struct rule *rule, struct text *why)
{
	if (rule->allowance)
		text_format(why, "no more than the %" PRIu64 " byte%s of after= went by",
			    rule->allowance, plural(rule->allowance));
	else if (condition_info(rule->condition)->subject == SUBJECT_OF_PEER)
		text_add(why, "none was on a TCP or UDP connection that it would change");
	else
		text_add(why, "none that it would fail or change");
	if (rule->duration_ns)
		text_add(why, " before for= ended it");
	if (rule->probability < 1)
		text_add(why, ", or prob= drew none of them");
}

static void explain_unmet(const struct rule *rule, struct rule_counts counts, struct text *why)
{
	uint64_t matched = counts.matched;

	text_format(why, "%" PRIu64 " call%s matched, but ", matched, plural(matched));
	if (counts.missed)
		text_add(why, "each one that was due ended before it reached an LSM hook");
	else if (counts.shadowed)
		text_add(why, "a later rule took each one that was due");
	else if (matched < rule->first)
		text_format(why, "when= starts at call %" PRIu64, rule->first);
	else if (rule->condition)
		explain_harmless(rule, why);
	else if (rule->probability < 1)
		text_add(why, "prob= drew none of them");
	else if (rule->short_length)
		text_add(why, "none that was due was longer than short=");
	else if (rule->scope != SF_SCOPE_ALL)
		text_format(why,
			    "when= counts each %s by itself; scope=all counts over all of them",
			    rule->scope == SF_SCOPE_THREAD ? "thread" : "process");
	else
		text_add(why, "when= counts each system call of the set by itself");
}

static bool could_use_ring(const struct rule *rule)
{
	CALL_SET_EACH(call, &rule->calls)
		if (call->classes & (CLASS_FILE | CLASS_DESC | CLASS_NET))
			return true;
	return false;
}

char *explain_unfired_rule(const struct engine *engine, const struct ruleset *rules, size_t index)
{
	const struct rule_counts counts = engine_rule_counts(engine, index);
	const struct rule *rule = &rules->rules.items[index];
	struct text why = { 0 };

	if (counts.fired)
		return NULL;
	if (rule_limits_io(rule) && engine->throttle)
		return engine->throttle->ops->explain_unfired(engine->throttle, index);
	if (engine_rule_on_packets(engine, index))
		return xstrdup(
			rule->condition == CONDITION_PEER_DOWN
				? "while it held, the target had no connection that it concerns, "
				  "and tried to make none"
				: "while it held, no packet arrived that it concerns");
	if (counts.matched)
		explain_unmet(rule, counts, &why);
	else if (counts.filtered && rule->condition)
		text_format(&why, "of %" PRIu64 " call%s, none concerned it%s", counts.filtered,
			    plural(counts.filtered), rule->has_site ? " at its site" : "");
	else if (counts.filtered)
		text_format(&why, "of %" PRIu64 " call%s, none passed its filters%s",
			    counts.filtered, plural(counts.filtered),
			    rule->paths.count ? " or named a path of -P" : "");
	else if (rule->after_rule && !engine_rule_counts(engine, rule->after_rule - 1).fired)
		text_add(&why, "the rule that triggers it never fired");
	else if (rule->after_rule || rule->paused)
		text_add(&why, "none of its system calls was called while it was active");
	else if (rules->start.after_loader)
		text_add(&why, "none of its system calls was called after the dynamic loader");
	else if (rules->start.delay_ns)
		text_add(&why,
			 "none of its system calls was called after the time of --start-after");
	else
		explain_uncalled(rule, &why);
	if (engine_losses(engine).io_urings && could_use_ring(rule))
		text_add(&why, "; the program uses io_uring, whose requests are no system calls "
			       "(add -e fault=io_uring_setup to make it do without)");
	return text_take(&why);
}
