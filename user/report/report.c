#include "report/report.h"

#include "base/path.h"
#include "base/quote.h"
#include "base/suggest.h"
#include "report/plain.h"
#include "report/summary.h"

struct rendering {
	struct store *store;
	struct json_object *summary;
	FILE *out;
};

struct report_format {
	const char *name;
	int (*write)(const struct rendering *rendering, struct error *err);
};

static int write_text(const struct rendering *rendering, UNUSED struct error *err)
{
	plain_report(rendering->out, rendering->summary);
	return 0;
}

static int write_json(const struct rendering *rendering, UNUSED struct error *err)
{
	fprintf(rendering->out, "%s\n", json_pretty(rendering->summary));
	return 0;
}

static int write_trial(void *out, struct json_object *row, struct error *err)
{
	struct json_object *record = json_child(row, "record");

	if (!json_object_is_type(record, json_type_object))
		return error_set(err, "the store is damaged: a trial's record is not JSON");
	json_put_string(record, "finding", json_object_get_string(json_child(row, "defect")));
	json_put_string(record, "stdout", json_text(row, "stdout"));
	json_put_string(record, "stderr", json_text(row, "stderr"));
	fprintf(out, "%s\n", json_line(record));
	return 0;
}

static int write_jsonl(const struct rendering *rendering, struct error *err)
{
	return store_each(rendering->store, QUERY_TRIALS, NULL,
			  (struct row_sink){ write_trial, rendering->out }, err);
}

const struct report_format *report_format_named(const char *name, struct error *err)
{
	static const struct report_format formats[] = {
		{ "text", write_text },
		{ "json", write_json },
		{ "jsonl", write_jsonl },
	};
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
		suggestion_offer(&nearest, formats[i].name);
	}
	error_fill(err, EINVAL, "unknown format \"%s\"", name);
	suggestion_hint(&nearest, "there are text, json and jsonl", err);
	return NULL;
}

/* A command that works from any folder, whether or not sysfault is installed. */
static char *replay_command(const char *folder)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *found = path_find_program("sysfault");
	AUTO_FREE char *installed = found ? realpath(found, NULL) : NULL;
	AUTO(strings_free) struct strings argv = { 0 };

	strings_add(&argv,
		    !self || (installed && strcmp(self, installed) == 0) ? "sysfault" : self);
	strings_add(&argv, "replay");
	strings_take(&argv, path_absolute(folder));
	return quote_command(&argv);
}

int report_write(const char *folder, const struct report_format *format, FILE *out,
		 size_t *findings, struct error *err)
{
	AUTO_FREE char *replay = replay_command(folder);
	AUTO(store_close_at) struct store *store = NULL;
	AUTO_JSON struct json_object *summary = NULL;

	if (store_open(folder, &store, err) < 0 || summary_make(store, replay, &summary, err) < 0)
		return -1;
	if (findings)
		*findings = json_count(json_child(summary, "findings"));
	return format->write(&(struct rendering){ store, summary, out }, err);
}
