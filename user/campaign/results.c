#include "campaign/results.h"

#include "faults/plan.h"
#include "judge/finding.h"
#include "model/backtrace.h"
#include "model/verdict.h"

void results_name_frames(struct symbols *symbols, struct json_object *object, const char *key)
{
	AUTO(backtrace_free) struct backtrace stack = { 0 };

	codec_decode(&backtrace_codec, json_child(object, key), &stack);
	symbolize_backtrace(symbols, &stack);
	if (stack.frames.count)
		json_put(object, key, codec_encode(&backtrace_codec, &stack));
}

void results_name_trial(struct symbols *symbols, struct json_object *record)
{
	results_name_frames(symbols, record, "stack");
	results_name_frames(symbols, record, "crash_stack");
	results_name_frames(symbols, record, "hang_stack");
}

static bool is_finding(struct json_object *record)
{
	return verdict_severity(verdict_named(json_text(record, "verdict"))) > 0;
}

static int add_site_stack(struct results *results, const struct trial_row *row, struct error *err)
{
	AUTO_JSON struct json_object *found = NULL;

	if (!json_child(row->spec, "site") || json_child(row->spec, "mutant"))
		return 0;
	if (store_one(results->store, QUERY_SITE, json_text(row->spec, "site"), &found, err) < 0)
		return -1;
	if (found)
		json_put(row->record, "stack",
			 json_object_get(json_child(json_child(found, "site"), "stack")));
	return 0;
}

/* The row of a finding points into `keys`. */
static int make_row(struct results *results, struct trial_row *row, struct json_object *result,
		    struct defect_keys *keys, struct error *err)
{
	row->record = json_child(result, "record");
	row->out = json_text(result, "stdout");
	row->err = json_text(result, "stderr");
	json_put_u64(row->record, "id", row->id);
	if (json_child(result, "reaction"))
		json_put(row->spec, "reaction", json_object_get(json_child(result, "reaction")));
	if (!is_finding(row->record))
		return 0;
	row->confirmed |= json_flag(result, "confirmed");
	if (add_site_stack(results, row, err) < 0)
		return -1;
	*keys = defect_keys(row->record);
	row->defect = row->place = keys->place;
	row->object = keys->object[0] ? keys->object : NULL;
	row->rank = defect_rank(row->record);
	return 0;
}

int results_take_job(struct results *results, struct json_object *task, struct json_object *result,
		     struct error *err)
{
	struct json_object *list = json_child(result, "results");
	struct trial_row rows[JOB_MAX_TRIALS] = { 0 };
	struct defect_keys keys[JOB_MAX_TRIALS];
	uint64_t job = json_number(task, "id");
	size_t count = 0;

	for (; count < json_count(list) && count < JOB_MAX_TRIALS; count++) {
		rows[count].id = job + count;
		rows[count].spec = json_at(json_child(task, "trials"), count);
		if (make_row(results, &rows[count], json_at(list, count), &keys[count], err) < 0)
			return -1;
		if (rows[count].confirmed)
			results_name_trial(results->symbols, rows[count].record);
		results->suspects += rows[count].defect != NULL;
	}
	return store_finish_job(results->store, job, rows, count,
				json_object_get_string(json_child(result, "left_out")), err);
}

int results_take_confirmation(struct results *results, struct json_object *task,
			      struct json_object *result, struct error *err)
{
	struct trial_row row = { .id = json_number(task, "id"),
				 .spec = json_child(task, "spec"),
				 .confirmed = true };
	const char *before = json_text(json_child(task, "record"), "verdict");
	struct defect_keys keys;

	if (make_row(results, &row, json_at(json_child(result, "results"), 0), &keys, err) < 0)
		return -1;
	/* The other trials of the defect were grouped without the stacks that this run has added.
	 */
	if (strcmp(before, json_text(row.record, "verdict")) == 0)
		row.defect = json_text(task, "defect");
	else
		json_put_string(row.record, "first_verdict", before);
	results_name_trial(results->symbols, row.record);
	return store_replace_trial(results->store, &row, err);
}

int results_take_rejudged(struct results *results, struct json_object *stored, struct error *err)
{
	struct trial_row row = { .id = json_number(stored, "id"),
				 .spec = json_child(stored, "spec") };
	struct defect_keys keys;

	if (make_row(results, &row, stored, &keys, err) < 0)
		return -1;
	return store_replace_trial(results->store, &row, err);
}
