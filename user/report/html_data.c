#include "report/html_data.h"

#include "base/hash.h"
#include "base/quote.h"
#include "report/describe.h"
#include "report/escape.h"

/* The target's output can differ in every trial, so its total size on the page is limited. */
#define NOTE_LIMIT 240
#define NOTES_LIMIT ((size_t)5 << 20)
#define OVER_LIMIT "(no room on this page; see --format jsonl)"

#define COLUMNS                                                                                    \
	"\"numbers\":[\"campaign\",\"id\",\"first\"],\"texts\":[\"verdict\",\"subject\","          \
	"\"fault\",\"when\",\"generator\",\"finding\",\"name\",\"realism\",\"step\",\"effect\","   \
	"\"object\",\"evidence\",\"said\",\"faults\",\"place\",\"next\"]"

struct pack {
	FILE *out;
	size_t campaign, rows;
	FILE *strings;	    /* buffered until the rows are written */
	struct map numbers; /* from a text's hash to 1 + its index among the strings */
	size_t note_bytes;
};

static size_t number_of(const struct pack *pack, const char *text)
{
	return (uintptr_t)map_get(&pack->numbers, hash_string(HASH_START, text));
}

/* Returns the number of bytes added to the strings. NULL counts as an empty text. */
static size_t pack_text(struct pack *pack, const char *text_or_null)
{
	const char *text = or_empty(text_or_null);
	size_t number = number_of(pack, text), added = 0;

	if (*text && !number) {
		AUTO_FREE char *printable = quote_string(text);
		AUTO_JSON struct json_object *string = json_new_string(printable);

		number = pack->numbers.count + 1;
		map_put(&pack->numbers, hash_string(HASH_START, text), (void *)number);
		fputc(',', pack->strings);
		added = escape_script_json(pack->strings, json_line(string));
	}
	fprintf(pack->out, ",%zu", number);
	return added;
}

static void pack_note(struct pack *pack, const char *text_or_null)
{
	const char *text = or_empty(text_or_null);
	size_t length = strnlen(text, NOTE_LIMIT);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;

	AUTO_FREE char *note = xformat("%.*s%s", (int)length, text, text[length] ? "..." : "");
	bool fits = pack->note_bytes < NOTES_LIMIT || !*note || number_of(pack, note);

	pack->note_bytes += pack_text(pack, fits ? note : OVER_LIMIT);
}

/* A program often quotes what it rejects, and says why in the next line. May be NULL. */
static const char *line_after_said(const struct trial_result *result)
{
	long index = strings_find(&result->key_lines, or_empty(result->said));

	return index < 0 ? NULL : result->key_lines.items[index + 1];
}

static void pack_trial(void *context, struct trial_result *result)
{
	struct pack *pack = context;
	struct trial_facts facts = describe_facts(description_of(result), result);
	AUTO_FREE char *faults = result->faults.count > 1 ? fault_list_text(result) : NULL;
	AUTO_FREE char *place = named_place_text(result);

	fprintf(pack->out, "%s%zu,%" PRIu64 ",%" PRIu64, pack->rows++ ? ",\n" : "", pack->campaign,
		result->id, facts.first_call);
	pack_text(pack, verdict_name(result->verdict));
	pack_text(pack, facts.subject);
	pack_text(pack, facts.fault_name ? facts.fault_name : facts.action);
	pack_text(pack, facts.when);
	pack_text(pack, facts.generator);
	pack_text(pack, result->finding);
	pack_text(pack, result->name);
	pack_text(pack, facts.has_realism ? realism_name(facts.realism) : NULL);
	pack_note(pack, facts.step);
	pack_note(pack, result->effect);
	pack_note(pack, facts.object);
	pack_note(pack, result->evidence);
	pack_note(pack,
		  facts.said || !facts.new_output.count ? facts.said : facts.new_output.items[0]);
	pack_text(pack, faults);
	pack_note(pack, place);
	pack_note(pack, line_after_said(result));
}

static struct json_object *about_to_json(const struct inputs *inputs)
{
	struct json_object *about = json_new_object();
	struct json_object *verdicts = json_put(about, "verdicts", json_new_array());
	struct json_object *campaigns = json_put(about, "campaigns", json_new_array());
	bool durable = false;

	VEC_EACH(input, &inputs->campaigns)
		durable |= input->summary.durable;
	for (size_t i = 0; i < VERDICT_COUNT; i++) {
		struct json_object *entry = json_append(verdicts, json_new_object());
		struct term term = verdict_term(verdict_at(i));

		json_put_string(entry, "name", term.name);
		json_put_string(entry, "title", term.title);
		json_put_bool(entry, "isFinding", verdict_is_finding(verdict_at(i), durable));
		json_put_bool(entry, "isTest", verdict_is_a_test(verdict_at(i)));
	}
	VEC_EACH(input, &inputs->campaigns) {
		struct json_object *entry = json_append(campaigns, json_new_object());
		const struct campaign_terms *terms = input->summary.terms;

		json_put_string(entry, "label", input->label);
		json_put_bool(entry, "isMisconf", terms->subject_kind == SUBJECT_OPTION);
		json_put_string(entry, "subjectNoun", terms->subject);
		json_put_string(entry, "faultNoun", terms->fault);
		json_put_string(entry, "objectHeading", terms->object_heading);
		json_put_bool(entry, "plotsFailures", terms->plots_failures);
		json_put_string(entry, "replay", or_empty(input->summary.replay));
	}
	json_put(about, "generations", gen_stats_to_json(&inputs->errorloads));
	return about;
}

int html_data(FILE *out, const struct inputs *inputs, struct error *err)
{
	AUTO_JSON struct json_object *about = about_to_json(inputs);
	AUTO_FREE char *strings = NULL;
	size_t length = 0;
	struct pack pack = { .out = out, .strings = xcheck(open_memstream(&strings, &length)) };
	int result = 0;

	fputs("{\"about\":", out);
	escape_script_json(out, json_line(about));
	fputs("," COLUMNS ",\"rows\":[", out);
	for (; result == 0 && pack.campaign < inputs->campaigns.count; pack.campaign++)
		result = input_each_trial(&inputs->campaigns.items[pack.campaign],
					  (struct result_sink){ pack_trial, &pack }, err);
	xcheck(fclose(pack.strings) == 0 ? strings : NULL);
	fprintf(out, "],\"strings\":[\"\"%s]}", strings);
	map_free(&pack.numbers, NULL);
	return result;
}
