#include "report/summary.h"

#include "base/path.h"
#include "base/quote.h"
#include "report/describe.h"
#include "report/glossary.h"
#include "report/signature.h"
#include "store/queries.h"

#include <inttypes.h>

struct json_object *summary_new(const char *kind, const char *target, const char *command)
{
	struct json_object *summary = json_new_document(REPORT_FORMAT, REPORT_VERSION);

	json_put_string(summary, "kind", kind);
	json_put_string(summary, "target", target);
	json_put_string(summary, "command", command);
	json_put_bool(summary, "complete", true);
	json_put_u64(summary, "trials", 0);
	json_put(summary, "verdicts", json_new_object());
	json_put(summary, "sites", json_new_object());
	json_put(summary, "findings", json_new_array());
	json_put(summary, "coverage", json_new_object());
	return summary;
}

bool summary_is_misconf(struct json_object *summary)
{
	return strcmp(json_text(summary, "kind"), "misconf") == 0;
}

uint64_t summary_trials(struct json_object *tally, enum verdict verdict)
{
	return json_number(json_child(tally, "verdicts"), verdict_name(verdict));
}

uint64_t summary_tested(struct json_object *tally)
{
	uint64_t tested = 0;

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		tested += verdict_is_a_test(verdict) ? summary_trials(tally, verdict) : 0;
	return tested;
}

double summary_percent(struct json_object *summary, enum verdict verdict)
{
	uint64_t trials = json_number(summary, "trials");

	return trials ? 100 * (double)summary_trials(summary, verdict) / (double)trials : 0;
}

static struct json_object *object_at(struct json_object *parent, const char *key)
{
	struct json_object *child = json_child(parent, key);

	return child ? child : json_put(parent, key, json_new_object());
}

static void add_to(struct json_object *counts, const char *key, uint64_t more)
{
	json_put_u64(counts, key, json_number(counts, key) + more);
}

/* Counts in the summary's `group`, and in the same group of the call or option. */
static void count_in(struct json_object *summary, const char *subject, const char *group,
		     const char *key, uint64_t more)
{
	add_to(json_child(summary, group), key, more);
	add_to(object_at(object_at(json_child(summary, "coverage"), subject), group), key, more);
}

void summary_count(struct json_object *summary, const char *subject, enum verdict verdict,
		   uint64_t trials)
{
	add_to(summary, "trials", trials);
	count_in(summary, subject, "verdicts", verdict_name(verdict), trials);
}

struct json_object *summary_add_finding(struct json_object *summary, const char *id,
					struct json_object *record)
{
	struct json_object *finding =
		json_append(json_child(summary, "findings"), json_new_object());
	AUTO_FREE char *sentence = sentence_of_trial(json_text(summary, "target"), record);

	json_put_string(finding, "id", id);
	json_put_string(finding, "summary", sentence);
	json_object_object_foreach(record, key, value)
		if (value)
			json_put(finding, strcmp(key, "id") == 0 ? "trial" : key,
				 json_object_get(value));
	if (!json_child(finding, "stack"))
		json_put(finding, "stack", json_new_array());
	json_put(finding, "signature", signature_of(finding));
	return finding;
}

/* The first reason stays. */
static void mark_partial(struct json_object *summary, const char *reason)
{
	if (json_flag(summary, "complete"))
		json_put_string(summary, "partial", reason);
	json_put_bool(summary, "complete", false);
}

static int put_finding(void *summary, struct json_object *row, UNUSED struct error *err)
{
	struct json_object *finding =
		summary_add_finding(summary, json_text(row, "defect"), json_child(row, "record"));
	AUTO_FREE char *command =
		xformat("%s %" PRIu64, json_text(summary, "replay"), json_number(finding, "trial"));

	json_put_string(finding, "replay", command);
	json_put_bool(finding, "confirmed", json_flag(row, "confirmed"));
	json_put_u64(finding, "trials", json_number(row, "trials"));
	json_put_u64(finding, "sites", json_number(row, "sites"));
	json_put_string(finding, "stdout", json_text(row, "stdout"));
	json_put_string(finding, "stderr", json_text(row, "stderr"));
	if (!json_flag(row, "confirmed"))
		mark_partial(summary, "it has not confirmed its findings");
	return 0;
}

/* One option can go wrong in ways that share only a verdict, as with 0 workers and with 99999. */
static int put_other_mutants(struct store *store, struct json_object *findings, struct error *err)
{
	for (size_t i = 0; i < json_count(findings); i++) {
		struct json_object *finding = json_at(findings, i);
		struct json_object *others = json_put(finding, "other_mutants", json_new_array());
		AUTO_JSON struct json_object *rows = NULL;

		if (store_all(store, QUERY_MUTANTS, json_text(finding, "id"), &rows, err) < 0)
			return -1;
		for (size_t row = 0; row < json_count(rows); row++)
			if (json_number(json_at(rows, row), "id") != json_number(finding, "trial"))
				json_append(others, json_object_get(json_at(rows, row)));
	}
	return 0;
}

static int put_tally(void *summary, struct json_object *row, struct error *err)
{
	AUTO_FREE char *subject = quote_string(json_text(row, "subject"));
	const char *verdict = json_text(row, "verdict");

	if (json_child(row, "state")) {
		count_in(summary, subject, "sites", json_text(row, "state"),
			 json_number(row, "count"));
		return 0;
	}
	if (!verdict_is_known(verdict)) {
		error_fill(err, EINVAL, "a trial has the unknown verdict \"%s\"", verdict);
		return error_hint(err, "the store is damaged, or a newer sysfault wrote it");
	}
	summary_count(summary, subject, verdict_named(verdict), json_number(row, "count"));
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

static int put_progress(struct store *store, struct json_object *summary, struct error *err)
{
	AUTO_JSON struct json_object *progress = NULL;
	AUTO_JSON struct json_object *budget = NULL;
	AUTO_JSON struct json_object *shard = NULL;

	if (store_one(store, QUERY_PROGRESS, NULL, &progress, err) < 0 ||
	    store_get(store, "budget", &budget, err) < 0 ||
	    store_get(store, "shard", &shard, err) < 0)
		return -1;
	uint64_t jobs = json_number(progress, "jobs"), finished = json_number(progress, "finished");
	uint64_t planned = json_number(progress, "planned"), run = json_number(summary, "trials");

	json_put_u64(summary, "redundant", planned > run ? planned - run : 0);
	json_put_u64(summary, "faults_planned", jobs);
	json_put_u64(summary, "faults_tried", finished);
	if (json_number(shard, "count") > 1) {
		AUTO_FREE char *reason =
			xformat("it is shard %" PRIu64 " of %" PRIu64, json_number(shard, "index"),
				json_number(shard, "count"));

		mark_partial(summary, reason);
	}
	if (finished < jobs)
		mark_partial(summary, budget ? "its budget ran out" : "it has not finished");
	return 0;
}

/* A command that works from any folder, whether or not sysfault is installed. */
static char *replay_command(const char *directory)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *found = path_find_program("sysfault");
	AUTO_FREE char *installed = found ? realpath(found, NULL) : NULL;
	AUTO(strings_free) struct strings argv = { 0 };

	strings_add(&argv,
		    !self || (installed && strcmp(self, installed) == 0) ? "sysfault" : self);
	strings_add(&argv, "replay");
	strings_take(&argv, path_absolute(directory));
	return quote_command(&argv);
}

/* Before anything is printed, so that no half report goes out. */
static int check_store(struct store *store, const char *directory, struct error *err)
{
	AUTO_JSON struct json_object *damage = NULL;

	if (store_one(store, QUERY_DAMAGE, NULL, &damage, err) < 0)
		return -1;
	if (!damage)
		return 0;
	error_fill(err, EIO, "%s/" STORE_FILE " is damaged: %s", directory,
		   json_text(damage, "what"));
	return error_hint(err, "it was left as it is; run the campaign again in another folder");
}

int summary_make(struct store *store, const char *directory, struct json_object **out,
		 struct error *err)
{
	AUTO_JSON struct json_object *campaign = NULL;
	AUTO_JSON struct json_object *origin = NULL;

	if (check_store(store, directory, err) < 0 ||
	    store_get(store, "campaign", &campaign, err) < 0 ||
	    store_get(store, "origin", &origin, err) < 0)
		return -1;
	AUTO_JSON struct json_object *summary =
		summary_new(summary_is_misconf(campaign) ? "misconf" : "syscalls",
			    json_text(campaign, "name"), json_text(campaign, "command"));
	struct json_object *left_out = json_put(summary, "left_out", json_new_array());
	AUTO_FREE char *replay = replay_command(directory);

	json_put_string(summary, "replay", replay);
	if (origin)
		json_put(summary, "origin", TAKE(origin));
	if (json_number(campaign, "--sample"))
		json_put_u64(summary, "sample", json_number(campaign, "--sample"));
	if (store_each(store, QUERY_TALLIES, NULL, (struct row_sink){ put_tally, summary }, err) <
	    0)
		return error_wrap(err, "%s", directory);
	if (put_progress(store, summary, err) < 0 ||
	    store_each(store, QUERY_LEFT_OUT, NULL, (struct row_sink){ put_left_out, left_out },
		       err) < 0 ||
	    store_each(store, QUERY_FINDINGS, NULL, (struct row_sink){ put_finding, summary },
		       err) < 0 ||
	    (summary_is_misconf(summary) &&
	     put_other_mutants(store, json_child(summary, "findings"), err) < 0))
		return -1;
	*out = TAKE(summary);
	return 0;
}
