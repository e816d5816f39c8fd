#include "report/json.h"

#include "model/place.h"
#include "report/escape.h"
#include "report/known.h"
#include "report/versions.h"

void print_json(FILE *out, const char *json)
{
	escape_json(out, json);
	fputc('\n', out);
}

static void put_output(struct json_object *object, const struct trial_result *result)
{
	if (!result->was_run)
		return;
	json_put_string(object, "stdout", or_empty(result->out));
	json_put_string(object, "stderr", or_empty(result->err));
}

void json_put_list(struct json_object *object, const char *key, const struct codec *item,
		   const void *list)
{
	json_put(object, key, codec_encode(&(struct codec)LIST_CODEC(item), list));
}

void json_put_place(struct json_object *object, const struct trial_result *result)
{
	struct place place = trial_result_place(result);

	if (!place.stack)
		return;
	json_put(object, "origin", codec_encode(&code_origin_codec, &place.origin));
	if (place.origin == ORIGIN_OWN)
		json_put_location(object, place.frame);
}

/* A finding has the keys of its best trial, except for those that are null. */
static void put_best_trial(struct json_object *object, const struct trial_result *best)
{
	AUTO_JSON struct json_object *record = codec_encode(&trial_record_codec, best);

	json_object_object_foreach(record, key, value)
		if (value)
			json_put(object, strcmp(key, "id") == 0 ? "trial" : key,
				 json_object_get(value));
	if (!best->stack.frames.count)
		json_put(object, "stack", json_new_array());
	json_put_place(object, best);
	put_output(object, best);
}

static struct json_object *variants_to_json(const struct summary_finding *finding)
{
	struct json_object *array = json_new_array();

	VEC_EACH(variant, &finding->variants) {
		struct json_object *object = json_append(array, json_new_object());

		json_put_u64(object, "id", variant->id);
		json_put_string(object, "text", variant->text);
	}
	return array;
}

static struct json_object *finding_to_json(const struct summary *summary,
					   const struct summary_finding *finding)
{
	struct json_object *object = json_new_object();

	json_put_string(object, "id", finding->id);
	json_put_string(object, "summary", finding->sentence);
	put_best_trial(object, &finding->best);
	json_put(object, "signature", signature_to_json(&finding->signature));
	json_put_u64(object, "trials", finding->trials);
	if (!summary->imported) {
		json_put_u64(object, "sites", finding->sites);
		json_put_string(object, "replay", finding->replay);
		json_put_bool(object, "confirmed", finding->best.confirmed);
	}
	if (finding->lists_variants)
		json_put(object, "other_mutants", variants_to_json(finding));
	if (summary->compared)
		json_put_string(object, "standing", finding->known ? "known" : "new");
	json_put_string(object, "note", finding->note);
	return object;
}

/* Counts of zero are omitted. So is a group with no other counts, unless `keep_empty` is set. */
static void put_tally(struct json_object *object, const struct tally *tally, bool keep_empty)
{
	AUTO_JSON struct json_object *verdicts = json_new_object();
	AUTO_JSON struct json_object *sites = json_new_object();

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		if (tally->verdicts[verdict])
			json_put_u64(verdicts, verdict_name(verdict), tally->verdicts[verdict]);
	for (enum site_state state = 0; state < SITE_STATE_COUNT; state++)
		if (tally->sites[state])
			json_put_u64(sites, site_state_term(state).name, tally->sites[state]);
	if (keep_empty || json_object_object_length(verdicts))
		json_put(object, "verdicts", TAKE(verdicts));
	if (keep_empty || json_object_object_length(sites))
		json_put(object, "sites", TAKE(sites));
}

static struct json_object *unrun_to_json(const struct unrun_trials *trials, const char *fault_key)
{
	struct json_object *array = json_new_array();

	VEC_EACH(trial, &trials->list) {
		struct json_object *object = json_append(array, json_new_object());

		json_put_u64(object, "id", trial->id);
		json_put_string(object, fault_key, trial->fault);
		json_put_string(object, "why", trial->reason);
	}
	return array;
}

static void put_untried_groups(struct json_object *object, const struct untried_groups *groups,
			       bool of_sites)
{
	struct json_object *array =
		json_put(object, of_sites ? "sites" : "faults", json_new_array());

	VEC_EACH(group, &groups->list) {
		struct json_object *entry = json_append(array, json_new_object());

		json_put_string(entry, "reason", group->name);
		json_put_string(entry, "why", group->why);
		json_put_u64(entry, "count", group->count);
		json_put(entry, "subjects", codec_encode(&subject_counts_codec, &group->subjects));

		struct json_object *items = json_put(entry, "items", json_new_array());

		VEC_EACH(item, &group->items) {
			struct json_object *one = json_append(items, json_new_object());

			json_put_u64(one, "id", item->id);
			json_put_string(one, "subject", item->subject);
			json_put_string(one, "path", item->path);
			json_put_string(one, of_sites ? "place" : "fault", item->text);
			json_put_string(one, "detail", item->detail);
		}
	}
}

static void put_plan(struct json_object *document, const struct summary *summary)
{
	json_put(document, "left_out", unrun_to_json(&summary->left_out, "rule"));
	json_put(document, "errors", unrun_to_json(&summary->errors, "fault"));
	json_put_strings(document, "not_covered", &summary->not_covered);
	json_put_string(document, "replay", summary->replay);
	if (summary->origin.date)
		json_put(document, "origin", codec_encode(&origin_codec, &summary->origin));
	if (summary->sample)
		json_put_u64(document, "sample", summary->sample);
	json_put_u64(document, "error_sites", summary->error_sites);
	json_put_u64(document, "redundant", summary->redundant);
	json_put_u64(document, "faults_planned", summary->planned);
	json_put_u64(document, "faults_tried", summary->finished);

	struct json_object *untried = json_put(document, "not_tried", json_new_object());

	json_put_u64(untried, "of", summary->untried.tried + summary->untried.faults.count);
	json_put_u64(untried, "tried", summary->untried.tried);
	put_untried_groups(untried, &summary->untried.faults, false);
	put_untried_groups(untried, &summary->untried.sites, true);
}

static struct json_object *summary_to_json(const struct summary *summary)
{
	struct json_object *document = json_new_document(REPORT_FORMAT, REPORT_VERSION);

	json_put_string(document, "kind",
			summary->imported ? "imported" : summary->source->campaign_kind);
	json_put_string(document, "target", summary->target);
	json_put_string(document, "command", summary->command);
	json_put_bool(document, "complete", !summary->partial);
	json_put_string(document, "partial", summary->partial);
	json_put_u64(document, "trials", tally_trials(&summary->total));
	put_tally(document, &summary->total, true);

	struct json_object *findings = json_put(document, "findings", json_new_array());
	struct json_object *coverage = json_put(document, "coverage", json_new_object());

	VEC_EACH(finding, &summary->findings)
		json_append(findings, finding_to_json(summary, finding));
	VEC_EACH(entry, &summary->coverage)
		put_tally(json_put(coverage, entry->subject, json_new_object()), &entry->tally,
			  false);
	if (!summary->imported)
		put_plan(document, summary);
	if (summary->compared) {
		json_put(document, "fixed", known_list_to_json(&summary->fixed));
		json_put(document, "unseen", known_list_to_json(&summary->unseen));
		json_put_u64(document, "new", summary_new_findings(summary));
	}
	return document;
}

static struct json_object *comparison_to_json(const struct inputs *inputs)
{
	struct json_object *document = json_new_document(COMPARISON_FORMAT, COMPARISON_VERSION);
	struct json_object *campaigns = json_put(document, "campaigns", json_new_array());

	VEC_EACH(input, &inputs->campaigns)
		json_put_string(json_append(campaigns, summary_to_json(&input->summary)),
				"campaign", input->label);
	json_put(document, "errorloads", gen_stats_to_json(&inputs->errorloads));
	return document;
}

int json_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	bool is_single = inputs->campaigns.count == 1 && !inputs->errorloads.list.count;
	AUTO_JSON struct json_object *document =
		is_single ? summary_to_json(&inputs->campaigns.items[0].summary)
			  : comparison_to_json(inputs);

	print_json(out, json_pretty(document));
	return 0;
}

/* `campaign` is NULL unless the report has several. `site_stack` stands in for a missing one. */
static void print_trial(FILE *out, const struct trial_result *result, const char *campaign,
			const struct backtrace *site_stack)
{
	AUTO_JSON struct json_object *object = codec_encode(&trial_record_codec, result);
	struct trial_result placed = *result;

	if (!placed.stack.frames.count)
		placed.stack = *site_stack;
	json_put_place(object, &placed);
	json_put_string(object, "finding", result->finding);
	put_output(object, result);
	json_put_string(object, "campaign", campaign);
	print_json(out, json_line(object));
}

void json_report_trial(FILE *out, const struct trial_result *result)
{
	print_trial(out, result, NULL, &result->stack);
}

struct line_writer {
	FILE *out;
	const char *campaign;
	struct store *store; /* may be NULL */
	struct error *err;
	bool failed;
};

static void write_line(void *context, struct trial_result *result)
{
	struct line_writer *writer = context;
	AUTO(backtrace_free) struct backtrace site_stack = { 0 };

	if (!writer->failed && writer->store && !result->stack.frames.count)
		writer->failed = store_stack_of_trial(writer->store, result->id, &site_stack,
						      writer->err) < 0;
	if (!writer->failed)
		print_trial(writer->out, result, writer->campaign, &site_stack);
}

int jsonl_report_write(struct inputs *inputs, FILE *out, struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		struct line_writer writer = { out,
					      inputs->campaigns.count > 1 ? input->label : NULL,
					      input->store, .err = err };

		if (input_each_trial(input, (struct result_sink){ write_line, &writer }, err) < 0 ||
		    writer.failed)
			return -1;
	}
	return 0;
}

int known_report_write(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	AUTO_JSON struct json_object *document = json_new_document(KNOWN_FORMAT, KNOWN_VERSION);
	AUTO(known_list_free) struct known_list known = { 0 };

	VEC_EACH(input, &inputs->campaigns)
		known_collect(&input->summary, &known);
	json_put(document, "findings", known_list_to_json(&known));
	print_json(out, json_pretty(document));
	return 0;
}
