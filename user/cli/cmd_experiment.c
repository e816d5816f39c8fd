#include "base/quote.h"
#include "cli/experiment_dry_run.h"
#include "cli/message.h"
#include "cli/rule_options.h"
#include "experiment/read.h"
#include "experiment/run.h"
#include "report/report.h"

struct settings {
	struct experiment_settings run;
	bool dry_run;
};

extern const struct command experiment_command;

static char *command_line(char **args)
{
	AUTO(strings_free) struct strings words = { 0 };

	strings_add_argv(&words, (char *[]){ "sysfault", "experiment", NULL });
	strings_add_argv(&words, args);
	return quote_command(&words);
}

/* The page comes first, since nobody may be reading standard output any more. */
static int report(const struct experiment_result *result, const char *folder, struct error *err)
{
	if (report_write_experiment_page(result, folder, err) < 0)
		return -1;
	putchar('\n');
	if (report_write_experiment(result, folder, report_format_named("text", err), "-", err) < 0)
		return -1;
	message("the report is in %s/" REPORT_PAGE, folder);
	return 0;
}

static int run_and_report(const struct experiment *experiment,
			  const struct experiment_settings *settings, struct error *err)
{
	AUTO(experiment_result_free) struct experiment_result result = { 0 };
	bool saved = false;
	int status = experiment_run(experiment, settings, &result, &saved, err);

	if (saved && report(&result, settings->folder, status < 0 ? &(struct error){ 0 } : err) < 0)
		return -1;
	return status < 0 ? -1 : !result.passed;
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings operands = { 0 };
	AUTO(experiment_free) struct experiment experiment = { 0 };
	AUTO_FREE char *command = command_line(args);
	struct settings settings = { .run.command = command };

	if (command_parse(&experiment_command, args, &settings, &operands, err) < 0)
		return -1;
	if (operands.count != 1)
		return command_misuse(&experiment_command, "give one experiment's file", err);
	if (!settings.run.folder && !settings.dry_run)
		return command_misuse(&experiment_command, "give -o DIR for the results", err);
	if (experiment_read(operands.items[0], &experiment, err) < 0)
		return -1;
	return settings.dry_run ? experiment_dry_run(&experiment, settings.run.engine, err)
				: run_and_report(&experiment, &settings.run, err);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 'o', "output", "DIR", option_text, AT(run.folder),
	  "Where the results and report.html go. Those of an earlier experiment move to "
	  "DIR/earlier." },
	{ 0, "dry-run", NULL, option_flag, AT(dry_run),
	  "Only check the file, and list the processes, probes and faults." },
	{ 0 },
};

static const char file_help[] =
	"FILE is YAML or JSON:\n\n"
	" format: sysfault-experiment\n"
	" version: 1\n"
	" targets:\n"
	"   app: {container: shop}  # or label, service, unit, cgroup, pid\n"
	" probes:                   # http, tcp or run\n"
	"   - {name: orders, http: \"http://127.0.0.1:8080/orders\"}\n"
	"   - {name: health, run: [./health.sh], abort_after: 3}\n"
	" phases:\n"
	"   - name: database down\n"
	"     for: 10s\n"
	"     faults:               # condition, rule, kill or pause\n"
	"       - {target: app, condition: \"peer-down:peer=:5432\"}\n"
	"     may_fail: [orders]\n"
	"   - {name: after, for: 10s, recover_within: 3s}\n\n"
	"docs/experiments.md has every key.";

const struct command experiment_command = {
	.name = "experiment",
	.summary = "take running containers through phases of faults, and judge them by probes",
	.synopsis = "-o DIR [--dry-run] FILE",
	.description =
		"Checks that the probes hold, and then gives the targets the faults of each phase "
		"while the probes go on. A phase passes if every probe held where it had to, and "
		"every fault fired. Restarted containers are followed.\n\n"
		"All faults end at an abort, at Ctrl-C, and when sysfault is killed.",
	.groups = { { options, 0 }, { engine_option_rows, AT(run.engine) } },
	.sections = { { "FILE", file_help },
		      { "EXIT STATUS",
			"0 if every phase passed. 1 if one failed, if the experiment was aborted, "
			"or "
			"if a probe did not hold beforehand. 125 if sysfault itself failed." },
		      { "EXAMPLES", " sysfault experiment --dry-run game-day.yaml\n"
				    " sysfault experiment -o out game-day.yaml\n"
				    " sysfault report out --format junit -o junit.xml" } },
	.run = run,
};
