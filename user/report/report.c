#include "report/report.h"

#include "base/atomic_file.h"
#include "base/suggest.h"
#include "report/csv.h"
#include "report/escape.h"
#include "report/html.h"
#include "report/junit.h"
#include "report/known.h"
#include "report/sarif.h"
#include "report/text.h"

#define COMPARISON_FORMAT "sysfault-comparison"
#define COMPARISON_VERSION 1

struct report_format {
	const char *name, *ending;
	int (*write)(struct inputs *inputs, FILE *out, struct error *err);
	bool shows_errorloads, marks_partial;
};

static void print_json(FILE *out, const char *json)
{
	escape_json(out, json);
	fputc('\n', out);
}

static int write_json(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	if (inputs->campaigns.count == 1 && !json_count(inputs->generations)) {
		print_json(out, json_pretty(inputs->campaigns.items[0].summary));
		return 0;
	}
	AUTO_JSON struct json_object *document =
		json_new_document(COMPARISON_FORMAT, COMPARISON_VERSION);
	struct json_object *campaigns = json_put(document, "campaigns", json_new_array());

	VEC_EACH(input, &inputs->campaigns)
		json_put_string(json_append(campaigns, json_object_get(input->summary)), "campaign",
				input->label);
	json_put(document, "errorloads", json_object_get(inputs->generations));
	print_json(out, json_pretty(document));
	return 0;
}

struct lines {
	FILE *out;
	const char *campaign; /* NULL if there is only one */
};

static void write_line(void *context, struct json_object *record)
{
	const struct lines *lines = context;

	json_put_string(record, "campaign", lines->campaign);
	print_json(lines->out, json_line(record));
}

static int write_jsonl(struct inputs *inputs, FILE *out, struct error *err)
{
	VEC_EACH(input, &inputs->campaigns) {
		struct lines lines = { out, inputs->campaigns.count > 1 ? input->label : NULL };

		if (input_each_trial(input, (struct trial_sink){ write_line, &lines }, err) < 0)
			return -1;
	}
	return 0;
}

static int write_known(struct inputs *inputs, FILE *out, UNUSED struct error *err)
{
	AUTO_JSON struct json_object *document = json_new_document(KNOWN_FORMAT, KNOWN_VERSION);
	struct json_object *entries = json_put(document, "findings", json_new_array());

	VEC_EACH(input, &inputs->campaigns)
		known_collect(input->summary, entries);
	print_json(out, json_pretty(document));
	return 0;
}

static const struct report_format formats[] = {
	{ "text", ".txt", text_report_write, .shows_errorloads = true, .marks_partial = true },
	{ "html", ".html", html_write, .shows_errorloads = true, .marks_partial = true },
	{ "json", ".json", write_json, .shows_errorloads = true, .marks_partial = true },
	{ "junit", ".xml", junit_write, .marks_partial = true },
	{ "sarif", ".sarif", sarif_write, .marks_partial = true },
	{ "jsonl", ".jsonl", .write = write_jsonl },
	{ "csv", ".csv", .write = table_csv },
	{ "syscallm", .write = table_syscallm },
	{ "ceit", .write = table_ceit },
	{ "known", .write = write_known },
};

const struct report_format *report_format_named(const char *name, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
		suggestion_offer(&nearest, formats[i].name);
	}
	error_fill(err, EINVAL, "unknown format \"%s\"", name);
	suggestion_hint(&nearest,
			"there are text, html, json, jsonl, csv, junit, sarif, syscallm, ceit "
			"and known",
			err);
	return NULL;
}

const struct report_format *report_format_of_file(const char *path)
{
	const char *ending = strrchr(path, '.');

	for (size_t i = 0; ending && i < COUNT_OF(formats); i++)
		if (formats[i].ending && strcasecmp(ending, formats[i].ending) == 0)
			return &formats[i];
	return &formats[0];
}

int report_write(struct inputs *inputs, const struct report_format *format, const char *path,
		 struct error *err)
{
	AUTO(atomic_file_discard) struct atomic_file draft = { 0 };

	if (json_count(inputs->generations) && !format->shows_errorloads) {
		error_fill(err, EINVAL, "%s holds generated errorloads, which %s cannot show",
			   json_text(json_at(inputs->generations, 0), "folder"), format->name);
		return error_hint(err, "use --format text, json or html");
	}
	VEC_EACH(input, &inputs->campaigns)
		if (!format->marks_partial && !json_flag(input->summary, "complete"))
			strings_take(&inputs->warnings,
				     xformat("%s is partial: %s", input->path,
					     json_text(input->summary, "partial")));
	if (atomic_file_open(&draft, path, err) < 0 || format->write(inputs, draft.stream, err) < 0)
		return -1;
	return atomic_file_commit(&draft, err);
}
