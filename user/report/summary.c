#include "report/summary.h"

#include "model/rule.h"
#include "model/verdict.h"
#include "syscall/names.h"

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
	else if (fired && rule->last == UINT64_MAX && !rule->cap)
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

char *summary_sentence(const char *name, struct json_object *record)
{
	AUTO(rule_free) struct rule rule = { 0 };
	struct text sentence = { 0 };
	const char *process = json_text(record, "process");
	struct error ignored;

	text_format(&sentence, "%s %s when ", name, json_text(record, "effect"));
	/* A thread's name is cut short, and one script runs many programs. */
	if (*process && !after_prefix(name, process) && !json_child(record, "requests"))
		text_format(&sentence, "%s's ", process);
	describe_call(&sentence, record);
	if (rule_parse(json_text(record, "rule"), SPELLING_LOOSE, &rule, &ignored) == 0) {
		describe_action(&sentence, &rule);
		describe_timing(&sentence, &rule, record);
	}
	return text_take(&sentence);
}

static struct json_object *make_finding(struct json_object *row, const char *name,
					const char *replay)
{
	struct json_object *record = json_child(row, "record"), *finding = json_new_object();
	AUTO_FREE char *sentence = summary_sentence(name, record);
	AUTO_FREE char *command = xformat("%s %" PRIu64, replay, json_number(record, "id"));

	json_put_string(finding, "id", json_text(row, "defect"));
	json_put_string(finding, "summary", sentence);
	json_put_string(finding, "replay", command);
	json_put_bool(finding, "confirmed", json_flag(row, "confirmed"));
	json_put_u64(finding, "trials", json_number(row, "trials"));
	json_put_u64(finding, "sites", json_number(row, "sites"));
	if (json_object_is_type(record, json_type_object)) {
		json_object_object_foreach(record, key, value)
			json_put(finding, strcmp(key, "id") == 0 ? "trial" : key,
				 json_object_get(value));
	}
	if (!json_child(finding, "stack"))
		json_put(finding, "stack", json_new_array());
	json_put_string(finding, "stdout", json_text(row, "stdout"));
	json_put_string(finding, "stderr", json_text(row, "stderr"));
	return finding;
}

static uint64_t put_verdicts(struct json_object *summary, struct json_object *rows)
{
	struct json_object *verdicts = json_put(summary, "verdicts", json_new_object());
	uint64_t counts[VERDICT_COUNT] = { 0 }, total = 0;

	for (size_t i = 0; i < json_count(rows); i++)
		counts[verdict_named(json_text(json_at(rows, i), "verdict"))] =
			json_number(json_at(rows, i), "count");
	for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
		total += counts[verdict];
		if (counts[verdict])
			json_put_u64(verdicts, verdict_name(verdict), counts[verdict]);
	}
	return total;
}

static int put_coverage(void *sites, struct json_object *row, UNUSED struct error *err)
{
	json_put_u64(sites, json_text(row, "state"), json_number(row, "count"));
	return 0;
}

static int put_left_out(void *list, struct json_object *row, UNUSED struct error *err)
{
	struct json_object *trials = json_child(row, "trials");

	for (size_t i = 0; i < json_count(trials); i++) {
		struct json_object *entry = json_append(list, json_new_object());

		json_put_u64(entry, "id", json_number(row, "id") + i);
		json_put_string(
			entry, "rule",
			json_text(json_at(json_child(json_at(trials, i), "rules"), 0), "rule"));
		json_put_string(entry, "why", json_text(row, "why"));
	}
	return 0;
}

static int put_counts(struct store *store, struct json_object *summary, struct error *err)
{
	AUTO_JSON struct json_object *verdicts = NULL;
	AUTO_JSON struct json_object *progress = NULL;

	if (store_all(store, QUERY_VERDICTS, NULL, &verdicts, err) < 0 ||
	    store_one(store, QUERY_PROGRESS, NULL, &progress, err) < 0)
		return -1;
	json_put_bool(summary, "complete",
		      json_number(progress, "finished") == json_number(progress, "jobs"));

	uint64_t trials = put_verdicts(summary, verdicts);

	json_put_u64(summary, "trials", trials);
	json_put_u64(summary, "redundant", json_number(progress, "planned") - trials);
	if (store_each(store, QUERY_COVERAGE, NULL,
		       (struct row_sink){ put_coverage,
					  json_put(summary, "sites", json_new_object()) },
		       err) < 0)
		return -1;
	return store_each(
		store, QUERY_LEFT_OUT, NULL,
		(struct row_sink){ put_left_out, json_put(summary, "left_out", json_new_array()) },
		err);
}

int summary_make(struct store *store, const char *replay, struct json_object **out,
		 struct error *err)
{
	AUTO_JSON struct json_object *summary = json_new_document(REPORT_FORMAT, REPORT_VERSION);
	AUTO_JSON struct json_object *setting = NULL;
	AUTO_JSON struct json_object *rows = NULL;

	if (store_one(store, QUERY_SETTING, "campaign", &setting, err) < 0 ||
	    store_all(store, QUERY_FINDINGS, NULL, &rows, err) < 0)
		return -1;
	struct json_object *campaign = json_child(setting, "value");

	json_put_string(summary, "target", json_text(campaign, "name"));
	json_put_string(summary, "command", json_text(campaign, "command"));
	if (put_counts(store, summary, err) < 0)
		return -1;

	struct json_object *findings = json_put(summary, "findings", json_new_array());

	for (size_t i = 0; i < json_count(rows); i++) {
		json_append(findings,
			    make_finding(json_at(rows, i), json_text(campaign, "name"), replay));
		if (!json_flag(json_at(rows, i), "confirmed"))
			json_put_bool(summary, "complete", false);
	}
	*out = TAKE(summary);
	return 0;
}
