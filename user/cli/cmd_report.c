#include "base/number.h"
#include "cli/finish.h"
#include "cli/message.h"
#include "report/report.h"

#include <sys/stat.h>

struct settings {
	const char *format, *output, *finding;
	struct finish_options finish;
	struct prices prices;
};

extern const struct command report_command;

static bool same_file(const char *one, const char *other)
{
	struct stat a, b;

	return stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* `name` is a file in the directory `input`, or NULL for `input` itself. */
static int refuse_overwriting(const char *output, const char *input, const char *name,
			      struct error *err)
{
	AUTO_FREE char *source = name ? xformat("%s/%s", input, name) : xstrdup(input);

	if (!same_file(output, source))
		return 0;
	error_fill(err, EEXIST, "the report would overwrite %s, which it is made from", output);
	return error_hint(err, "give another file with -o");
}

static int check_output(const char *output, const struct strings *paths, struct error *err)
{
	VEC_EACH(path, paths)
		if (refuse_overwriting(output, *path, NULL, err) < 0 ||
		    refuse_overwriting(output, *path, STORE_FILE, err) < 0 ||
		    refuse_overwriting(output, *path, EXPERIMENT_RESULT_FILE, err) < 0)
			return -1;
	return 0;
}

static int report_experiment(const char *folder, const struct report_format *format,
			     const char *output, struct error *err)
{
	AUTO(experiment_result_free) struct experiment_result result = { 0 };

	if (experiment_result_load(folder, &result, err) < 0)
		return -1;
	VEC_EACH(phase, &result.phases)
		VEC_EACH(trace, &phase->traces)
			if (refuse_overwriting(output, folder, trace->file, err) < 0)
				return -1;
	return report_write_experiment(&result, folder, format, output, err);
}

static int check_alone(const struct settings *settings, const struct strings *paths,
		       const char *path, enum input_kind kind, struct error *err)
{
	const char *what = kind == INPUT_TRACE ? "a trace" : "an experiment";
	const char *option = settings->finding	      ? "--finding"
			     : settings->finish.known ? "--known"
						      : NULL;

	if (option) {
		error_fill(err, EINVAL, "%s is %s, which has no findings", path, what);
		return error_hint(err, "leave out %s", option);
	}
	if (paths->count == 1)
		return 0;
	error_fill(err, EINVAL, "%s is %s, which cannot be compared with others", path, what);
	return error_hint(err, "give it alone");
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	AUTO(inputs_free) struct inputs inputs = { 0 };
	struct settings settings = { .output = "-", .prices = NO_PRICES };

	if (command_parse(&report_command, args, &settings, &paths, err) < 0)
		return -1;
	if (!paths.count)
		return command_misuse(
			&report_command,
			"give a campaign's directory, an experiment's, or a saved trace", err);
	if ((settings.prices.in < 0) != (settings.prices.out < 0))
		return command_misuse(&report_command, "--price-in and --price-out go together",
				      err);

	if (settings.finding && !settings.format)
		settings.format = "markdown";
	if (settings.finding && (paths.count > 1 || strcasecmp(settings.format, "markdown") != 0))
		return command_misuse(&report_command,
				      "--finding writes markdown, and takes one campaign", err);
	inputs.finding = settings.finding;

	const struct report_format *format = settings.format
						     ? report_format_named(settings.format, err)
						     : report_format_of_file(settings.output);

	if (!format || check_output(settings.output, &paths, err) < 0)
		return -1;
	VEC_EACH(path, &paths) {
		enum input_kind kind = input_kind_of(*path);

		if (kind != INPUT_COMPARABLE &&
		    check_alone(&settings, &paths, *path, kind, err) < 0)
			return -1;
		if (kind == INPUT_TRACE)
			return report_write_trace(*path, format, settings.output, err);
		if (kind == INPUT_EXPERIMENT)
			return report_experiment(*path, format, settings.output, err);
	}
	if (inputs_read(&paths, settings.prices, &inputs, err) < 0 ||
	    inputs_apply_known(&inputs, settings.finish.known, err) < 0 ||
	    report_write(&inputs, format, settings.output, err) < 0)
		return -1;
	VEC_EACH(warning, &inputs.warnings)
		message("warning: %s", *warning);
	return settings.finish.known && inputs_new_findings(&inputs);
}

static int set_price(void *field, const char *value, struct error *err)
{
	return parse_real(value, 0, 1e6, field, err);
}

static const struct option_row options[] = {
	{ 0, "format", "F", option_text, offsetof(struct settings, format),
	  "One of the formats below (default: as the name of FILE ends, or else text)." },
	{ 'o', "output", "FILE", option_text, offsetof(struct settings, output),
	  "Write to FILE, not to standard output." },
	{ 0, "finding", "N|ID|all", option_text, offsetof(struct settings, finding),
	  "Write only the bug report of this finding, in markdown. N is its number in the "
	  "report." },
	{ 0, "price-in", "USD", set_price, offsetof(struct settings, prices.in),
	  "The price of a million tokens sent, for the cost of generated errorloads." },
	{ 0, "price-out", "USD", set_price, offsetof(struct settings, prices.out),
	  "The price of a million tokens received." },
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "show the results of campaigns, experiments and traces",
	.synopsis = "DIR|TRACE|RESULT.csv... [--format F] [-o FILE] [--known OLD]",
	.description =
		"Reads campaigns' directories, SyscaLLM's result files and directories that "
		"`sysfault gen` "
		"wrote, and changes nothing in them. Several are compared. A campaign that is "
		"still running, or was stopped, gives a report that is marked as partial. It also "
		"reads the directory of one experiment, or one file that `trace --json` wrote.",
	.groups = { { options, 0 }, { finish_option_rows, offsetof(struct settings, finish) } },
	.sections = { { "FORMATS",
			" text      the counts and the findings\n"
			" html      one page with findings, plots and all trials\n"
			" json      the counts, the findings and the coverage\n"
			" jsonl     a line of JSON for each trial\n"
			" csv       a row for each trial\n"
			" junit     a failed test for each new finding\n"
			" sarif     SARIF 2.1.0, for code scanning\n"
			" markdown  a summary for a CI job, and a bug report for each finding\n"
			" syscallm  SyscaLLM's result CSV\n"
			" ceit      CeitInspector's result CSV\n"
			" known     the findings, as a file for --known\n"
			"\n"
			" An experiment has text, html, json, junit and markdown.\n"
			" A trace has text, html and json." },
		      { "EXIT STATUS", "0, whether or not there are findings or an experiment "
				       "passed; but 1 if --known is "
				       "given and one of them is new. 125 on a failure." },
		      { "EXAMPLES", " sysfault report out -o report.html\n"
				    " sysfault report out --finding 1 -o bug.md\n"
				    " sysfault report model random -o compared.html\n"
				    " sysfault report trace.jsonl -o trace.html\n"
				    " sysfault report out --format known -o known.json" } },
	.run = run,
};
