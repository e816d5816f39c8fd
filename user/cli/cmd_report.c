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

static int check_output(const char *output, const struct strings *paths, struct error *err)
{
	VEC_EACH(path, paths) {
		AUTO_FREE char *store = xformat("%s/" STORE_FILE, *path);

		if (!same_file(output, *path) && !same_file(output, store))
			continue;
		error_fill(err, EEXIST, "the report would overwrite %s, which it is made from",
			   output);
		return error_hint(err, "give another file with -o");
	}
	return 0;
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	AUTO(inputs_free) struct inputs inputs = { 0 };
	struct settings settings = { .output = "-", .prices = NO_PRICES };

	if (command_parse(&report_command, args, &settings, &paths, err) < 0)
		return -1;
	if (!paths.count)
		return command_misuse(&report_command, "give a campaign's directory", err);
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

	if (!format || check_output(settings.output, &paths, err) < 0 ||
	    inputs_read(&paths, settings.prices, &inputs, err) < 0 ||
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
	.summary = "show or compare the results of campaigns",
	.synopsis = "DIR|RESULT.csv... [--format F] [-o FILE] [--known OLD]",
	.description =
		"Reads campaigns' directories, SyscaLLM's result files and directories that "
		"`sysfault gen` "
		"wrote, and changes nothing in them. Several are compared. A campaign that is "
		"still running, or was stopped, gives a report that is marked as partial.",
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
			" known     the findings, as a file for --known" },
		      { "EXIT STATUS", "0, whether or not there are findings; but 1 if --known is "
				       "given and one of them is new. 125 on a failure." },
		      { "EXAMPLES", " sysfault report out -o report.html\n"
				    " sysfault report out --finding 1 -o bug.md\n"
				    " sysfault report model random -o compared.html\n"
				    " sysfault report out --format known -o known.json" } },
	.run = run,
};
