#include "base/quote.h"
#include "campaign/rejudge.h"
#include "cli/message.h"
#include "cli/misconf_target.h"
#include "cli/schedule_options.h"
#include "misconf/mutant.h"
#include "misconf/plan.h"

#include <stdio.h>

struct settings {
	struct target_options common;
	struct finish_options finish;
	struct misconf_request request;
	struct misconf_settings plan;
	struct misconf_plan mutants;
	bool list, self_check, rejudge;
};

extern const struct command misconf_command;

static void settings_free(struct settings *settings)
{
	misconf_plan_free(&settings->mutants);
	target_options_free(&settings->common);
	strings_free(&settings->plan.options);
	strings_free(&settings->plan.mutants);
}

static int check_usage(struct settings *settings, struct error *err)
{
	struct target_source *source = &settings->common.source;
	int modes = settings->list + settings->self_check + settings->rejudge;
	int sources = !!source->name + !!settings->request.ceit +
		      (source->argv.count || (source->image && !source->name));

	if (modes > 1)
		return command_misuse(&misconf_command,
				      "--list, --self-check and --rejudge exclude each other", err);
	if (modes && settings->common.campaign.schedule.fresh)
		return command_misuse(
			&misconf_command,
			"--fresh goes with none of --list, --self-check and --rejudge", err);
	if (!settings->common.campaign.directory && !settings->list && !settings->self_check)
		return command_misuse(&misconf_command,
				      "give the campaign's directory with -o, or --list", err);
	/* To list the mutants of a file, no program is needed. */
	if (!sources && settings->list && settings->request.file)
		strings_add(&source->argv, "true");
	else if (sources != 1)
		return command_misuse(&misconf_command,
				      "give one of --target, --ceit and a command", err);
	source->skip_install_check = settings->list;
	settings->plan.file_optional = settings->list && settings->request.ceit;
	return 0;
}

static int make_plan(struct settings *settings, struct error *err)
{
	struct campaign_settings *campaign = &settings->common.campaign;
	unsigned usual = 0;

	target_extend_path();
	campaign->target = &settings->common.target;
	campaign->kind = CAMPAIGN_MISCONF;
	campaign->engine = ENGINE_PTRACE;
	campaign->plan.prepared = &settings->mutants;
	if (misconf_target_load(&settings->request, &settings->common.source,
				&settings->common.target, &usual, err) < 0)
		return -1;
	if (!settings->plan.generators)
		settings->plan.generators = usual;
	if (misconf_plan(campaign->target, &settings->plan, campaign->plan.seed, &settings->mutants,
			 err) < 0)
		return -1;
	misconf_plan_sample(&settings->mutants, campaign->plan.sample, campaign->plan.seed);
	return 0;
}

static void warn_of_plan(const struct misconf_plan *plan)
{
	if (plan->warning)
		message("warning: %s", plan->warning);
	VEC_EACH(site, &plan->sites)
		if (site->why)
			message("warning: %s is left out: %s", site->option, site->why);
}

static int list(const struct misconf_plan *plan, struct error *err)
{
	VEC_EACH(spec, &plan->trials.list) {
		const struct config_fault *edit = &spec->faults.items[0].config;
		AUTO_FREE char *option = quote_string(edit->option);
		AUTO_FREE char *text = quote_string(edit->text);

		printf("%s\t%s\t%s\n", option, edit->mutant, text);
	}
	return fflush(stdout) == 0 ? 0 : error_sys(err, "cannot write the list");
}

static int self_check(const struct campaign_settings *campaign, struct error *err)
{
	if (campaign_self_check(campaign, err) < 0)
		return status_of_failure(err, "");
	message("the self-check of %s passed", campaign->target->name);
	return 0;
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .common = target_options_default() };
	const struct campaign_settings *campaign = &settings.common.campaign;

	if (command_parse(&misconf_command, args, &settings, &settings.common.source.argv, err) <
		    0 ||
	    check_usage(&settings, err) < 0 || make_plan(&settings, err) < 0)
		return -1;
	warn_of_plan(&settings.mutants);
	if (settings.list)
		return list(&settings.mutants, err);
	if (settings.self_check)
		return self_check(campaign, err);
	if (settings.rejudge)
		return finish_check(&settings.finish, err) < 0 ||
				       campaign_rejudge(campaign, err) < 0
			       ? -1
			       : print_report_and_status(&settings.finish, campaign->directory,
							 err);
	if (!settings.mutants.trials.list.count) {
		error_fill(err, EINVAL, "there is no mutant to try");
		return error_hint(err, "choose another --generator, or other options");
	}
	misconf_plan_prioritize(&settings.mutants);
	return run_or_submit(&misconf_command, args, &settings.common, &settings.finish, err);
}

static int set_generators(void *field, const char *value, struct error *err)
{
	return generators_parse(value, field, err);
}

#define AT(member) offsetof(struct settings, member)

static const struct option_row options[] = {
	{ 'o', "output", "DIR", option_text, AT(common.campaign.directory),
	  "The campaign's directory." },
	{ 0, "list", NULL, option_flag, AT(list),
	  "Run nothing, and print each mutant: its option, its name and the new text, with tabs "
	  "between them." },
	{ 0, "self-check", NULL, option_flag, AT(self_check),
	  "Only run the target once with no mutant, as each campaign does first." },
	{ 0, "rejudge", NULL, option_flag, AT(rejudge),
	  "Run nothing, and judge the output stored in DIR by the present oracles and filters." },
	{ 0, "ceit", "DIR", option_text, AT(request.ceit),
	  "In place of a target: a directory with CeitInspector's four JSON files." },
	{ 0, "generator", "G", set_generators, AT(plan.generators),
	  "ConfTest, ConfErr, ConfDiagDetector, CaseAlt, Fuzzing, Boundary, NearMiss, Environment "
	  "or all. May be repeated (default: all; with --ceit, the directory's misconf_mode)." },
	{ 0, "option", "KEY", option_list, AT(plan.options), "Only this option. May be repeated." },
	{ 0, "mutant", "NAME", option_list, AT(plan.mutants),
	  "Only the mutants of this name. May be repeated." },
	{ 0, "sample", "N", option_count, AT(common.campaign.plan.sample),
	  "Only N of the mutants, drawn at random." },
	{ 0, "seed", "S", option_number, AT(common.campaign.plan.seed),
	  "The seed of --sample and of the generators (default: 0)." },
	{ 0, "config", "FILE", option_text, AT(request.file),
	  "The configuration file, if the target names none." },
	{ 0, "syntax", "NAME", option_text, AT(request.syntax),
	  "lines, ini, properties, apache, nginx or xml (default: as the file looks)." },
	{ 0, "delimiter", "TEXT", option_text, AT(request.delimiter),
	  "What stands between a key and its value (default: as in most of the file's lines)." },
	{ 0, "lens", "NAME", option_text, AT(request.lens),
	  "Find the options of any other syntax with this Augeas lens, such as Hosts.lns." },
	{ 0, "section", "NAME", option_text, AT(request.section),
	  "The section of the options that name none, such as mysqld." },
	{ 0, "options", "FILE", option_text, AT(request.options),
	  "A list of options, sysfault's or CeitInspector's, in place of the target's." },
	{ 0, "infer", NULL, option_flag, AT(request.infer),
	  "Take the options from the file, although the target has a list." },
	{ 0 },
};

const struct command misconf_command = {
	.name = "misconf",
	.summary = "find the misconfigurations that a program handles badly",
	.synopsis =
		"(-o DIR | --list) [OPTION]... (--target NAME|FILE | --ceit DIR | -- COMMAND...)",
	.description = "Makes one option of the program's configuration wrong at a time, runs the "
		       "program and its workload, and reports each setting that crashes it, hangs "
		       "it, stops it without being named, or is replaced in silence. Without a "
		       "list, the options and their types are taken from the file.\n\n"
		       "The real file is never written: each mutant exists only in the sandbox of "
		       "its trial. A campaign that was stopped goes on when the same command is "
		       "given again.",
	.groups = { { options, 0 },
		    { target_option_rows, AT(common) },
		    { schedule_option_rows, AT(common) },
		    { finish_option_rows, AT(finish) } },
	.sections = { { "EXIT STATUS",
			"0 if there are no findings, 1 if there are, and 125 if "
			"sysfault itself or the self-check failed, or if nothing was tested." },
		      { "EXAMPLES", " sysfault misconf -o out --target nginx\n"
				    " sysfault misconf -o out --config app.ini -- ./app app.ini\n"
				    " sysfault misconf --list --config /etc/redis/redis.conf" } },
	.takes_command = true,
	.run = run,
};
