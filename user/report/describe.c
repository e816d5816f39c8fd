#include "report/describe.h"

#include "model/rule.h"
#include "model/verdict.h"
#include "syscall/names.h"

#include <stdio.h>

bool trial_is_misconf(struct json_object *record)
{
	return json_child(record, "option") != NULL;
}

const char *trial_subject(struct json_object *record)
{
	return json_text(record, trial_is_misconf(record) ? "option" : "syscall");
}

static bool parse_rule(struct json_object *record, struct rule *rule)
{
	struct error ignored;

	return json_child(record, "rule") &&
	       rule_parse(json_text(record, "rule"), SPELLING_LOOSE, rule, &ignored) == 0;
}

static void describe_call(struct text *out, struct json_object *record)
{
	const char *path = json_text(record, "path"), *kind = json_text(record, "fd");

	text_add(out, json_text(record, "syscall"));
	if (*path)
		text_format(out, after_prefix(path, "standard ") ? " on %s" : " on \"%s\"", path);
	else if (strcmp(kind, "socket") == 0 || strcmp(kind, "pipe") == 0)
		text_format(out, " on a %s", kind);
}

static void describe_action(struct text *out, const struct rule *rule)
{
	if (rule->result_kind == RESULT_ERROR)
		text_format(out, " fails with %s", errno_label((int)-rule->result).text);
	else if (rule->result_kind == RESULT_VALUE)
		text_format(out, " returns %" PRIu64, (uint64_t)rule->result);
	else if (rule->short_length)
		text_format(out, " moves only %" PRIu64 " byte%s", rule->short_length,
			    plural(rule->short_length));
	else if (rule->signal)
		text_format(out, " meets %s", signal_label(rule->signal).text);
	else
		text_add(out, rule->delayed ? " is delayed" : " has its data changed");
}

static void describe_timing(struct text *out, const struct rule *rule, struct json_object *record)
{
	uint64_t fired = json_number(record, "fired");
	const char *step = json_text(record, "step");

	if (fired == 1)
		text_add(out, " once");
	else if (fired && rule->last == UINT64_MAX && !rule->max_faults)
		text_add(out, " again and again");
	else if (fired)
		text_format(out, " %" PRIu64 " times", fired);
	if (strcmp(step, "start") == 0)
		text_add(out, " at start-up");
	else if (*step)
		text_format(out, " during \"%s\"", step);
	if (rule->first > 1)
		text_format(out, " (%scall %" PRIu64 "%s)", fired > 1 ? "from " : "", rule->first,
			    rule->has_site ? " at this site" : "");
}

static char *fault_sentence(const char *name, struct json_object *record)
{
	AUTO(rule_free) struct rule rule = { 0 };
	struct text sentence = { 0 };
	const char *process = json_text(record, "process");

	text_format(&sentence, "%s %s when ", name, json_text(record, "effect"));
	/* A thread's name is cut short, and one script runs many programs. */
	if (*process && !after_prefix(name, process) && !json_child(record, "requests"))
		text_format(&sentence, "%s's ", process);
	describe_call(&sentence, record);
	if (parse_rule(record, &rule)) {
		describe_action(&sentence, &rule);
		describe_timing(&sentence, &rule, record);
	} else {
		text_add(&sentence, " is faulted");
	}
	return text_take(&sentence);
}

static const char *reaction(struct json_object *record)
{
	const char *effect = json_text(record, "effect");

	switch (verdict_named(json_text(record, "verdict"))) {
	case VERDICT_CRASH:
		return *effect ? effect : "crashes";
	case VERDICT_HANG:
		return *effect ? effect : "hangs";
	case VERDICT_UNDIAGNOSED:
		return *effect ? effect : "fails without naming the culprit";
	case VERDICT_SILENTLY_OVERRIDDEN:
		return "silently uses another value";
	case VERDICT_DIAGNOSED:
		return "names the mistake";
	case VERDICT_NOT_APPLIED:
		return "does not read the file";
	default:
		return "works and says nothing";
	}
}

static char *mutant_sentence(const char *name, struct json_object *record)
{
	const char *text = json_text(record, "text"), *option = json_text(record, "option");

	if (!*text)
		return xformat("%s %s when %s is empty", name, reaction(record), option);
	if (strstr(text, option))
		return xformat("%s %s when its configuration says \"%s\"", name, reaction(record),
			       text);
	return xformat("%s %s when %s is written as \"%s\"", name, reaction(record), option, text);
}

char *sentence_of_trial(const char *name, struct json_object *record)
{
	return trial_is_misconf(record) ? mutant_sentence(name, record)
					: fault_sentence(name, record);
}

char *sentence_place(struct json_object *record)
{
	const char *file = json_text(record, "file");
	uint64_t line = json_number(record, "line");

	return line ? xformat("%s:%" PRIu64, file, line) : xstrdup(file);
}

char *sentence_sightings(struct json_object *finding)
{
	uint64_t trials = json_number(finding, "trials"), sites = json_number(finding, "sites");
	struct text text = { 0 };

	text_format(&text, "%" PRIu64 " trial%s", trials, plural(trials));
	if (sites > 1)
		text_format(&text, " at %" PRIu64 " sites", sites);
	if (!json_child(finding, "replay"))
		text_format(&text, ", such as %s", json_text(finding, "name"));
	else if (json_flag(finding, "confirmed"))
		text_add(&text, "; confirmed by running it again");
	else
		text_add(&text, "; not confirmed yet");
	return text_take(&text);
}

static void label_action(const struct rule *rule, char *out, size_t size)
{
	if (rule->result_kind == RESULT_ERROR)
		snprintf(out, size, "error=%s", errno_label((int)-rule->result).text);
	else if (rule->result_kind == RESULT_VALUE)
		snprintf(out, size, "retval=%" PRIu64, (uint64_t)rule->result);
	else if (rule->short_length)
		snprintf(out, size, "short=%" PRIu64, rule->short_length);
	else if (rule->signal)
		snprintf(out, size, "signal=%s", signal_label(rule->signal).text);
	else
		snprintf(out, size, "%s", rule->delayed ? "delay" : "poke");
}

struct fault_label fault_label_of(struct json_object *record)
{
	AUTO(rule_free) struct rule rule = { 0 };
	AUTO(text_free) struct text when = { 0 };
	struct fault_label label = { 0 };

	if (!parse_rule(record, &rule))
		return label;
	label_action(&rule, label.action, sizeof(label.action));
	label.first = rule.first;
	text_format(&when, "%" PRIu64, rule.first);
	if (rule.last != rule.first && rule.last != UINT64_MAX)
		text_format(&when, "..%" PRIu64, rule.last);
	if (rule.last != rule.first && rule.step > 1)
		text_format(&when, "+%" PRIu64, rule.step);
	else if (rule.last == UINT64_MAX)
		text_add(&when, "+");
	snprintf(label.when, sizeof(label.when), "%s", when.bytes);
	return label;
}
