#include "report/report.h"

#include "base/atomic_file.h"
#include "base/suggest.h"
#include "report/csv.h"
#include "report/experiment_formats.h"
#include "report/html.h"
#include "report/json.h"
#include "report/junit.h"
#include "report/markdown.h"
#include "report/sarif.h"
#include "report/text.h"
#include "report/trace_html.h"

struct report_format {
	const char *name, *extension;
	int (*write)(struct inputs *inputs, FILE *out, struct error *err);
	bool shows_errorloads, marks_partial;
	/* NULL if the format cannot show one. */
	void (*write_experiment)(const struct experiment_report *report, FILE *out);
	void (*write_trace)(const struct trace_report *report, FILE *out);
};

static const struct report_format formats[] = {
	{ "text", ".txt", text_report_write, .shows_errorloads = true, .marks_partial = true,
	  .write_experiment = experiment_text, .write_trace = trace_report_text },
	{ "html", ".html", html_report_write, .shows_errorloads = true, .marks_partial = true,
	  .write_experiment = experiment_html, .write_trace = trace_report_html },
	{ "json", ".json", json_report_write, .shows_errorloads = true, .marks_partial = true,
	  .write_experiment = experiment_json, .write_trace = trace_report_json },
	{ "junit", ".xml", junit_report_write, .marks_partial = true,
	  .write_experiment = experiment_junit },
	{ "sarif", ".sarif", sarif_report_write, .marks_partial = true },
	{ "markdown", ".md", markdown_report_write, .marks_partial = true,
	  .write_experiment = experiment_markdown },
	{ "jsonl", ".jsonl", .write = jsonl_report_write },
	{ "csv", ".csv", .write = csv_report_write },
	{ "syscallm", .write = syscallm_report_write },
	{ "ceit", .write = ceit_report_write },
	{ "known", .write = known_report_write },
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
			"there are text, html, json, jsonl, csv, junit, sarif, markdown, "
			"syscallm, ceit and known",
			err);
	return NULL;
}

const struct report_format *report_format_of_file(const char *path)
{
	const char *extension = strrchr(path, '.');

	for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
		if (formats[i].extension && strcasecmp(extension, formats[i].extension) == 0)
			return &formats[i];
	return &formats[0];
}

int report_write(struct inputs *inputs, const struct report_format *format, const char *path,
		 struct error *err)
{
	AUTO(atomic_file_discard) struct atomic_file file = { 0 };

	if (inputs->errorloads.list.count && !format->shows_errorloads) {
		error_fill(err, EINVAL, "%s holds generated errorloads, which %s cannot show",
			   inputs->errorloads.list.items[0].directory, format->name);
		return error_hint(err, "use --format text, json or html");
	}
	VEC_EACH(input, &inputs->campaigns)
		if (!format->marks_partial && input->summary.partial)
			strings_take(&inputs->warnings, xformat("%s is partial: %s", input->path,
								input->summary.partial));
	if (atomic_file_open(&file, path, err) < 0 || format->write(inputs, file.stream, err) < 0)
		return -1;
	return atomic_file_commit(&file, err);
}

int report_write_trace(const char *trace, const struct report_format *format, const char *path,
		       struct error *err)
{
	AUTO(trace_report_free) struct trace_report report = { 0 };
	AUTO(atomic_file_discard) struct atomic_file file = { 0 };

	if (trace_report_read(trace, &report, err) < 0)
		return -1;
	if (!format->write_trace) {
		error_fill(err, EINVAL, "%s is a trace, which %s cannot show", trace, format->name);
		return error_hint(err, "use --format text, html or json");
	}
	if (atomic_file_open(&file, path, err) < 0)
		return -1;
	format->write_trace(&report, file.stream);
	return atomic_file_commit(&file, err);
}

int report_write_experiment(const struct experiment_result *result, const char *folder,
			    const struct report_format *format, const char *path, struct error *err)
{
	AUTO(atomic_file_discard) struct atomic_file file = { 0 };

	if (!format->write_experiment) {
		error_fill(err, EINVAL, "%s holds an experiment, which %s cannot show", folder,
			   format->name);
		return error_hint(err, "use --format text, html, json, junit or markdown");
	}
	if (atomic_file_open(&file, path, err) < 0)
		return -1;

	AUTO(experiment_report_free)
	struct experiment_report report = experiment_report_make(result, folder);

	format->write_experiment(&report, file.stream);
	return atomic_file_commit(&file, err);
}

int report_write_experiment_page(const struct experiment_result *result, const char *folder,
				 struct error *err)
{
	AUTO_FREE char *path = xformat("%s/" REPORT_PAGE, folder);

	return report_write_experiment(result, folder, report_format_of_file(path), path, err);
}
