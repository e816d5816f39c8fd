#include "crash/describe.h"

#include "model/rule_parse.h"

#include <stdio.h>

static bool is_power_cut(const struct trial_result *result)
{
	return result->faults.count && after_prefix(result->faults.items[0], "power cut");
}

static bool parse_rule(const struct trial_result *result, struct rule *rule)
{
	return result->call.rule &&
	       rule_parse(result->call.rule, SPELLING_LOOSE, rule, &(struct error){ 0 }) == 0;
}

static void add_call(struct text *out, const char *syscall, const char *path)
{
	text_add(out, or_empty(syscall));
	if (path)
		text_format(out, " on \"%s\"", path);
}

static void add_moment(struct text *out, const struct trial_result *result)
{
	AUTO(rule_free) struct rule rule = { 0 };
	const char *step = or_empty(result->step);

	if (!parse_rule(result, &rule)) {
		text_add(out, strcmp(or_empty(result->call.syscall), CRASH_NO_CALL) == 0
				      ? "after the workload"
				      : "after it has ended");
		return;
	}
	text_add(out, rule.short_length ? "in the middle of " : "before ");
	add_call(out, result->call.syscall, result->call.path);
	if (strcmp(step, "start") == 0)
		text_add(out, " at start-up");
	else if (strcmp(step, "stop") == 0)
		text_add(out, " at shutdown");
	else if (*step)
		text_format(out, " during \"%s\"", step);
	if (rule.first > 1)
		text_format(out, " (call %" PRIu64 " at this site)", rule.first);
}

char *crash_phrase(const struct trial_result *result)
{
	struct text phrase = { 0 };

	text_add(&phrase, is_power_cut(result) ? "the power fails " : "it is killed ");
	add_moment(&phrase, result);
	if (result->hits.count > 1) {
		text_format(&phrase, ", and its %s is killed before ",
			    result->is_server ? "restart" : "rerun");
		add_call(&phrase,
			 result->hits.items[1].fired ? result->hits.items[1].syscall : "a call",
			 result->hits.items[1].path);
	}
	return text_take(&phrase);
}

static char *crash_sentence(const char *target_name, const struct trial_result *result)
{
	AUTO_FREE char *crash = crash_phrase(result);

	return xformat("%s %s when %s", target_name, or_empty(result->effect), crash);
}

static void crash_facts(const struct trial_result *result, struct trial_facts *facts)
{
	AUTO(rule_free) struct rule rule = { 0 };

	snprintf(facts->action, sizeof(facts->action), "%s",
		 is_power_cut(result) ? "power cut" : "kill");
	facts->fault_name = NULL;
	if (!parse_rule(result, &rule))
		return;
	snprintf(facts->when, sizeof(facts->when), "%" PRIu64, rule.first);
	facts->first_call = rule.first;
}

const struct trial_description_ops crash_description = {
	.sentence = crash_sentence,
	.facts = crash_facts,
};
