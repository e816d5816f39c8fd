#include "report/recheck.h"

#include "base/quote.h"
#include "model/place.h"
#include "report/describe.h"
#include "report/json.h"

static const char *const status_words[RECHECK_STATUS_COUNT] = {
	[RECHECK_NOT_FOUND] = "site not found",
	[RECHECK_STILL_THERE] = "still there",
	[RECHECK_FIXED] = "fixed",
};
static const char *const status_names[RECHECK_STATUS_COUNT] = {
	[RECHECK_NOT_FOUND] = "site_not_found",
	[RECHECK_STILL_THERE] = "still_there",
	[RECHECK_FIXED] = "fixed",
};

static char *sentence_of(const struct recheck *recheck, const struct trial_result *result)
{
	return describe_sentence(description_of(result), recheck->target_name, result);
}

static void print_row(FILE *out, const char *label, const char *text)
{
	AUTO_FREE char *printable = quote_string(text);

	fprintf(out, "   %-10s %s\n", label, printable);
}

static void print_trial(FILE *out, const struct recheck *recheck, const char *label,
			const struct trial_result *result)
{
	const struct frame *own = trial_result_place(result).frame;
	AUTO_FREE char *sentence = sentence_of(recheck, result);
	AUTO_FREE char *line = xformat("%s: %s", verdict_name(result->verdict), sentence);
	AUTO_FREE char *place = own ? frame_text(own) : NULL;

	print_row(out, label, line);
	if (place)
		fprintf(out, "   %-10s in %s\n", "", place);
}

void recheck_write_text(FILE *out, const struct recheck *recheck)
{
	const char *separator = "";

	VEC_EACH(finding, &recheck->findings) {
		if (!finding->wanted)
			continue;
		AUTO_FREE char *reason = quote_string(finding->reason);

		fprintf(out, "#%" PRIu64 " %s: %s\n", finding->number,
			status_words[finding->status], reason);
		print_trial(out, recheck, "was", &finding->before);
		if (finding->status == RECHECK_STILL_THERE)
			print_trial(out, recheck, "now", &finding->now);
		fputc('\n', out);
	}
	for (int status = RECHECK_FIXED; status >= 0; status--) {
		if (!recheck_count(recheck, status))
			continue;
		fprintf(out, "%s%zu %s", separator, recheck_count(recheck, status),
			status_words[status]);
		separator = ", ";
	}
	fputs(recheck->findings.count ? "\n" : "the campaign has no findings\n", out);
}

static void put_trial(struct json_object *object, const char *key, const struct recheck *recheck,
		      const struct trial_result *result)
{
	struct json_object *trial = json_put(object, key, json_new_object());
	AUTO_FREE char *sentence = sentence_of(recheck, result);

	json_put_string(trial, "sentence", sentence);
	codec_encode_into(&trial_record_codec, result, trial);
	json_put_place(trial, result);
}

void recheck_write_json(FILE *out, const struct recheck *recheck)
{
	AUTO_JSON struct json_object *document = json_new_document("sysfault-recheck", 1);

	json_put_bool(document, "all_fixed", recheck_passed(recheck));

	struct json_object *list = json_put(document, "findings", json_new_array());

	VEC_EACH(finding, &recheck->findings) {
		if (!finding->wanted)
			continue;
		struct json_object *object = json_append(list, json_new_object());

		json_put_u64(object, "number", finding->number);
		json_put_string(object, "id", finding->id);
		json_put_string(object, "status", status_names[finding->status]);
		json_put_string(object, "reason", finding->reason);
		json_put_u64(object, "trials", finding->trials);
		put_trial(object, "was", recheck, &finding->before);
		if (finding->status == RECHECK_STILL_THERE)
			put_trial(object, "now", recheck, &finding->now);
	}
	fprintf(out, "%s\n", json_pretty(document));
}
