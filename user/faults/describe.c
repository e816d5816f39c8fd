#include "faults/describe.h"

#include "base/quote.h"
#include "model/rule_parse.h"
#include "syscall/names.h"

#include <stdio.h>

/* One fault of a trial, and where it first fired. */
struct hit {
	const char *rule, *syscall, *path, *service, *step;
	enum sf_fd_kind fd_kind;
	uint64_t fired;
};

static bool parse_rule(const char *text, struct rule *rule)
{
	struct error ignored;

	return text && rule_parse(text, SPELLING_LOOSE, rule, &ignored) == 0;
}

static void add_call(struct text *out, const struct hit *hit)
{
	const char *path = or_empty(hit->path);

	text_add(out, or_empty(hit->syscall));
	if (*path)
		text_format(out, after_prefix(path, "standard ") ? " on %s" : " on \"%s\"", path);
	else if (hit->service)
		text_format(out, " on a connection to the service \"%s\"", hit->service);
	else if (hit->fd_kind == SF_FD_SOCKET || hit->fd_kind == SF_FD_PIPE)
		text_format(out, " on a %s", fd_kind_name(hit->fd_kind));
}

static void add_action(struct text *out, const struct rule *rule)
{
	if (rule->result_kind == RESULT_ERROR)
		text_format(out, " fails with %s", errno_label((int)-rule->result).text);
	else if (rule->result_kind == RESULT_VALUE)
		text_format(out, " returns %" PRIu64, (uint64_t)rule->result);
	else if (rule->short_length)
		text_format(out, " moves only %" PRIu64 " byte%s", rule->short_length,
			    plural(rule->short_length));
	else if (rule->reset)
		text_add(out, " meets a reset");
	else if (rule->signal)
		text_format(out, " meets %s", signal_label(rule->signal).text);
	else
		text_add(out, rule->delayed ? " is delayed" : " has its data changed");
}

static void add_count(struct text *out, const struct rule *rule, uint64_t fired)
{
	if (fired == 1)
		text_add(out, " once");
	else if (fired && rule->last == UINT64_MAX && !rule->max_faults)
		text_add(out, " again and again");
	else if (fired)
		text_format(out, " %" PRIu64 " times", fired);
}

static void add_moment(struct text *out, const struct rule *rule, const struct hit *hit)
{
	const char *step = or_empty(hit->step);

	if (strcmp(step, "start") == 0)
		text_add(out, " at start-up");
	else if (*step)
		text_format(out, " during \"%s\"", step);
	if (rule->first > 1)
		text_format(out, " (%scall %" PRIu64 "%s)",
			    hit->fired > 1 && !rule->condition ? "from " : "", rule->first,
			    rule->has_site ? " at this site" : "");
}

static void add_condition(struct text *out, const struct rule *rule, const struct hit *hit)
{
	const char *event = condition_info(rule->condition)->event;
	const char *of_service = hit->service ? after_prefix(event, "the peer ") : NULL;

	if (of_service)
		text_format(out, "the service \"%s\" %s", hit->service, of_service);
	else
		text_add(out, event);
	if (rule->allowance)
		text_format(out, " %" PRIu64 " byte%s after the start of ", rule->allowance,
			    plural(rule->allowance));
	else
		text_add(out, " at ");
	if (of_service)
		text_add(out, or_empty(hit->syscall));
	else
		add_call(out, hit);
}

/* `owner` goes before the name of a call that is the subject. */
static void add_fault(struct text *out, const struct hit *hit, const char *owner)
{
	AUTO(rule_free) struct rule rule = { 0 };
	bool parsed = parse_rule(hit->rule, &rule);

	if (parsed && rule.condition) {
		add_condition(out, &rule, hit);
		add_moment(out, &rule, hit);
		return;
	}
	text_add(out, owner);
	add_call(out, hit);
	if (!parsed) {
		text_add(out, " is faulted");
		return;
	}
	add_action(out, &rule);
	add_count(out, &rule, hit->fired);
	add_moment(out, &rule, hit);
}

static char *faults_phrase(const struct trial_result *result, const char *owner)
{
	const struct call_result *call = &result->call;
	struct text phrase = { 0 };

	for (size_t i = 0; call->in_order && i < result->hits.count && i < result->faults.count;
	     i++) {
		const struct fault_outcome *one = &result->hits.items[i];

		if (!one->fired)
			continue;
		text_add(&phrase, phrase.length ? ", and then " : "");
		add_fault(&phrase,
			  &(struct hit){ result->faults.items[i], one->syscall, one->path,
					 one->service, one->step, one->fd_kind, one->fired },
			  "");
	}
	if (!phrase.length)
		add_fault(&phrase,
			  &(struct hit){ call->rule, call->syscall, call->path, call->service,
					 result->step, call->fd_kind, result->fired },
			  owner);
	return text_take(&phrase);
}

char *call_fault_phrase(const struct trial_result *result)
{
	return faults_phrase(result, "");
}

char *call_fault_owner(const char *target_name, const struct trial_result *result)
{
	const char *process = or_empty(result->call.process);
	/* The kernel truncates a thread's name, and one script runs many programs. */
	bool is_other = *process && !after_prefix(target_name, process) && !result->is_server &&
			!result->test;

	return is_other ? xformat("%s's ", process) : xstrdup("");
}

static char *call_sentence(const char *target_name, const struct trial_result *result)
{
	AUTO_FREE char *owner = call_fault_owner(target_name, result);
	AUTO_FREE char *fault = faults_phrase(result, owner);

	if (result->test)
		return xformat("the test \"%s\" %s when %s", result->test, or_empty(result->effect),
			       fault);
	return xformat("%s %s when %s", target_name, or_empty(result->effect), fault);
}

static void format_action(const struct rule *rule, char *out, size_t size)
{
	if (rule->condition)
		snprintf(out, size, "%s", condition_info(rule->condition)->name);
	else if (rule->result_kind == RESULT_ERROR)
		snprintf(out, size, "error=%s", errno_label((int)-rule->result).text);
	else if (rule->result_kind == RESULT_VALUE)
		snprintf(out, size, "retval=%" PRIu64, (uint64_t)rule->result);
	else if (rule->short_length)
		snprintf(out, size, "short=%" PRIu64, rule->short_length);
	else if (rule->signal)
		snprintf(out, size, "signal=%s", signal_label(rule->signal).text);
	else
		snprintf(out, size, "%s", rule->reset ? "reset" : rule->delayed ? "delay" : "poke");
}

static void format_when(const struct rule *rule, char *out, size_t size)
{
	AUTO(text_free) struct text when = { 0 };

	text_format(&when, "%" PRIu64, rule->first);
	if (rule->last != rule->first && rule->last != UINT64_MAX)
		text_format(&when, "..%" PRIu64, rule->last);
	if (rule->last != rule->first && rule->step > 1)
		text_format(&when, "+%" PRIu64, rule->step);
	else if (rule->last == UINT64_MAX)
		text_add(&when, "+");
	snprintf(out, size, "%s", when.bytes);
}

static void call_facts(const struct trial_result *result, struct trial_facts *facts)
{
	AUTO(rule_free) struct rule rule = { 0 };

	if (!parse_rule(result->call.rule, &rule))
		return;
	format_action(&rule, facts->action, sizeof(facts->action));
	format_when(&rule, facts->when, sizeof(facts->when));
	facts->first_call = rule.first;
	facts->fault_name = NULL;
}

static void add_filters(struct text *out, const char *option, const struct strings *paths)
{
	VEC_EACH(path, paths) {
		text_format(out, " %s ", option);
		quote_shell(out, *path);
	}
}

/* Two rules of one trial may differ only in their path filters. */
static char *call_fault_text(const struct trial_result *result, size_t index)
{
	AUTO_FREE char *rule = rule_display_text(result->faults.items[index]);
	struct text text = { 0 };

	text_add(&text, rule);
	if (result->call.rules.count == result->faults.count) {
		add_filters(&text, "-P", &result->call.rules.items[index].paths);
		add_filters(&text, "--except", &result->call.rules.items[index].except);
	}
	return text_take(&text);
}

static const struct campaign_terms call_terms = {
	.subject_kind = SUBJECT_SYSCALL,
	.subject = "call",
	.site = "site",
	.fault = "fault",
	.object_heading = "on",
	.each_run_has = "a fault",
	.coverage_note = "A site is a system call together with the stack that made it. Code that "
			 "the workload never runs has no sites, and was not tested.",
	.discovers_subjects = true,
	.plots_failures = true,
};

const struct trial_description_ops call_description = {
	.terms = &call_terms,
	.sentence = call_sentence,
	.facts = call_facts,
	.fault_text = call_fault_text,
};
