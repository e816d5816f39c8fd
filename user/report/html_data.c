/* All trials as JSON for the page's script: rows of numbers, and each distinct text once. */
#include "base/hash.h"
#include "base/quote.h"
#include "report/describe.h"
#include "report/escape.h"
#include "report/glossary.h"
#include "report/html.h"
#include "report/summary.h"

/* What the target printed can differ in every trial, so it gets a share of the page and no more. */
#define NOTE_LIMIT 240
#define NOTES_LIMIT ((size_t)5 << 20)
#define NO_ROOM "(no room on this page; see --format jsonl)"

#define COLUMNS                                                                                    \
	"\"numbers\":[\"campaign\",\"id\",\"first\"],\"texts\":[\"verdict\",\"subject\","          \
	"\"fault\",\"when\",\"generator\",\"finding\",\"name\",\"realism\",\"step\",\"effect\","   \
	"\"object\",\"evidence\",\"said\"]"

struct pack {
	FILE *out;
	size_t campaign, rows;
	FILE *strings;	    /* in memory, until the rows are out */
	struct map numbers; /* by a text's hash, its place among the strings from 1 */
	size_t note_bytes;
};

static size_t number_of(const struct pack *pack, const char *text)
{
	return (uintptr_t)map_get(&pack->numbers, hash_string(HASH_START, text));
}

/* Returns the bytes that it added to the strings. */
static size_t pack_text(struct pack *pack, const char *text)
{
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

static void pack_note(struct pack *pack, const char *text)
{
	size_t length = strnlen(text, NOTE_LIMIT);

	while (length && (text[length] & 0xc0) == 0x80)
		length--;

	AUTO_FREE char *note = xformat("%.*s%s", (int)length, text, text[length] ? "..." : "");
	bool fits = pack->note_bytes < NOTES_LIMIT || !*note || number_of(pack, note);

	pack->note_bytes += pack_text(pack, fits ? note : NO_ROOM);
}

static void pack_trial(void *context, struct json_object *record)
{
	static const char *const copied[] = { "generator", "finding", "name", "realism" };
	struct pack *pack = context;
	struct fault_label label = fault_label_of(record);
	bool is_misconf = trial_is_misconf(record);

	fprintf(pack->out, "%s%zu,%" PRIu64 ",%" PRIu64, pack->rows++ ? ",\n" : "", pack->campaign,
		json_number(record, "id"), label.first);
	pack_text(pack, json_text(record, "verdict"));
	pack_text(pack, trial_subject(record));
	pack_text(pack, is_misconf ? json_text(record, "mutant") : label.action);
	pack_text(pack, label.when);
	for (size_t i = 0; i < COUNT_OF(copied); i++)
		pack_text(pack, json_text(record, copied[i]));
	pack_note(pack, json_text(record, is_misconf ? "stage" : "step"));
	pack_note(pack, json_text(record, "effect"));
	pack_note(pack, json_text(record, is_misconf		       ? "text"
					  : json_child(record, "path") ? "path"
								       : "fd"));
	pack_note(pack, json_text(record, "evidence"));
	pack_note(pack, is_misconf ? json_string_at(json_child(record, "new_output"), 0)
				   : json_text(record, "said"));
}

static struct json_object *describe(const struct inputs *inputs)
{
	struct json_object *about = json_new_object();
	struct json_object *verdicts = json_put(about, "verdicts", json_new_array());
	struct json_object *campaigns = json_put(about, "campaigns", json_new_array());

	for (size_t place = 0; place < VERDICT_COUNT; place++) {
		struct json_object *entry = json_append(verdicts, json_new_object());
		struct term term = verdict_term(verdict_at(place));

		json_put_string(entry, "name", term.name);
		json_put_string(entry, "title", term.title);
		json_put_bool(entry, "isFinding", verdict_severity(verdict_at(place)) > 0);
		json_put_bool(entry, "isTest", verdict_is_a_test(verdict_at(place)));
	}
	VEC_EACH(input, &inputs->campaigns) {
		struct json_object *entry = json_append(campaigns, json_new_object());

		json_put_string(entry, "label", input->label);
		json_put_bool(entry, "isMisconf", summary_is_misconf(input->summary));
		json_put_string(entry, "replay", json_text(input->summary, "replay"));
	}
	json_put(about, "generations", json_object_get(inputs->generations));
	return about;
}

int html_data(FILE *out, const struct inputs *inputs, struct error *err)
{
	AUTO_JSON struct json_object *about = describe(inputs);
	AUTO_FREE char *strings = NULL;
	size_t length = 0;
	struct pack pack = { .out = out, .strings = xcheck(open_memstream(&strings, &length)) };
	int result = 0;

	fputs("{\"about\":", out);
	escape_script_json(out, json_line(about));
	fputs("," COLUMNS ",\"rows\":[", out);
	for (; result == 0 && pack.campaign < inputs->campaigns.count; pack.campaign++)
		result = input_each_trial(&inputs->campaigns.items[pack.campaign],
					  (struct trial_sink){ pack_trial, &pack }, err);
	xcheck(fclose(pack.strings) == 0 ? strings : NULL);
	fprintf(out, "],\"strings\":[\"\"%s]}", strings);
	map_free(&pack.numbers, NULL);
	return result;
}
