#include "base/number.h"
#include "base/suggest.h"
#include "cli/message.h"
#include "cli/rule_options.h"
#include "cli/schedule_options.h"
#include "errorload/load_tree.h"
#include "model/path_glob.h"

struct settings {
	struct target_options common;
	struct finish_options finish;
	struct strings fault_paths;
	struct errorload faults;
};

extern const struct command campaign_command;

static void settings_free(struct settings *settings)
{
	target_options_free(&settings->common);
	strings_free(&settings->fault_paths);
	errorload_free(&settings->faults);
}

static int read_faults(struct settings *settings, struct error *err)
{
	VEC_EACH(path, &settings->fault_paths) {
		AUTO(strings_free) struct strings warnings = { 0 };
		int result = errorload_read_faults(*path, &settings->faults, &warnings, err);

		VEC_EACH(warning, &warnings)
			message("warning: %s", *warning);
		if (result < 0)
			return -1;
		settings->common.campaign.plan.faults = &settings->faults;
	}
	return 0;
}

/* Relative where possible, since a rule takes no quoted wildcard in the directory's name. */
static int spare_kept_files(struct target_options *options, struct error *err)
{
	struct plan_options *plan = &options->campaign.plan;
	AUTO_FREE char *directory = glob_quote(options->target.directory);
	AUTO_FREE char *prefix = xformat("%s/", directory);

	VEC_EACH(glob, &options->target.keep)
		strings_add(&plan->except,
			    after_prefix(*glob, prefix) ? after_prefix(*glob, prefix) : *glob);
	if (plan->paths.count + plan->except.count <= MAX_PLAN_PATHS)
		return 0;
	error_fill(err, E2BIG, "-P, --except and --keep may be given %d times in all",
		   MAX_PLAN_PATHS);
	return error_hint(err, "name a directory, or a pattern such as '*.db'");
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .common = target_options_default() };
	const struct campaign_settings *campaign = &settings.common.campaign;

	if (command_parse(&campaign_command, args, &settings, &settings.common.source.argv, err) <
	    0)
		return -1;
	if (!campaign->directory)
		return command_misuse(&campaign_command, "give the campaign's directory with -o",
				      err);
	if (target_options_finish(&campaign_command, &settings.common, err) < 0 ||
	    spare_kept_files(&settings.common, err) < 0 || read_faults(&settings, err) < 0)
		return -1;
	return run_or_submit(&campaign_command, args, &settings.common, &settings.finish, err);
}

static int set_plan(void *every_call, const char *value, struct error *err)
{
	*(bool *)every_call = strcasecmp(value, "calls") == 0;
	if (*(bool *)every_call || strcasecmp(value, "sites") == 0)
		return 0;
	return error_set(err, "\"%s\" is neither sites nor calls", value);
}

static int set_kinds(void *kinds, const char *value, struct error *err)
{
	static const enum fault_kind known[] = { FAULT_CALL, FAULT_CONDITION, FAULT_KILL,
						 FAULT_POWER_CUT, FAULT_ALLOC };
	AUTO(strings_free) struct strings names = { 0 };

	strings_split(&names, value, ", ");
	for (size_t i = 0; i < names.count || !i; i++) {
		struct suggestion nearest = { .typed = names.count ? names.items[i] : "" };
		unsigned bit = 0;

		for (size_t k = 0; k < COUNT_OF(known); k++) {
			suggestion_offer(&nearest, fault_kind_codec.names[known[k]]);
			if (strcasecmp(nearest.typed, fault_kind_codec.names[known[k]]) == 0)
				bit = KIND_BIT(known[k]);
		}
		*(unsigned *)kinds |= bit;
		if (bit)
			continue;
		error_fill(err, EINVAL, "\"%s\" is no kind of fault", nearest.typed);
		return suggestion_hint(
			&nearest, "give any of call, condition, kill, power_cut and alloc", err);
	}
	return 0;
}

static int set_depth(void *depth, const char *value, struct error *err)
{
	return parse_decimal(value, 1, MAX_DEPTH, depth, err);
}

#define AT(member) offsetof(struct settings, common.campaign.member)

static const struct option_row options[] = {
	{ 'o', "output", "DIR", option_text, AT(directory), "The campaign's directory." },
	{ 0, "kinds", "LIST", set_kinds, AT(plan.kinds),
	  "Any of call, condition, kill, power_cut and alloc (default: all, or only call with "
	  "--faults or --plan calls). May be repeated." },
	{ 0, "depth", "N", set_depth, AT(plan.depth),
	  "The most faults in one trial. Each further one is at a site that the one before "
	  "uncovered, such as an error handler (default: 2, or 1 with --faults, --plan calls or "
	  "--sample)." },
	{ 'P', "path", "PATH", option_list, AT(plan.paths),
	  "Fault only calls on this file, or on anything under this directory. PATH may be a "
	  "pattern such as '*.db'. May be repeated." },
	{ 0, "except", "PATH", option_list, AT(plan.except),
	  "Never fault calls on this file, directory or pattern. May be repeated." },
	{ 0, "check", "CMD", option_list, offsetof(struct settings, common.source.data_checks),
	  "A shell command that tests the data after each fault. It must exit with 0, and print "
	  "what "
	  "it prints before or after a run with no fault. May be repeated." },
	{ 0, "keep", "GLOB", option_list, offsetof(struct settings, common.source.keep),
	  "Save the matching files that each trial writes, such as coverage data, in DIR/kept/ID. "
	  "They get no faults, and are no part of the result. May be repeated." },
	{ 0, "durable", NULL, option_flag, offsetof(struct settings, common.source.durable),
	  "What the program reports as done must survive a power cut, so not_durable is a "
	  "finding." },
	{ 0, "plan", "sites|calls", set_plan, AT(plan.every_call),
	  "sites (the default) faults the first and a later call at each site: once, three times "
	  "in a row, and from then on. calls faults every call, once." },
	{ 0, "faults", "PATH", option_list, offsetof(struct settings, fault_paths),
	  "In place of the built-in errorload: an errorload, or a directory of them or of "
	  "SyscaLLM's "
	  "files. Each rule is one trial, and each value is tried at its call's sites. May be "
	  "repeated." },
	{ 0, "sample", "N", option_count, AT(plan.sample),
	  "Run only N of the plan's trials, drawn at random." },
	{ 0, "seed", "S", option_number, AT(plan.seed),
	  "The seed of --sample and of prob= (default: 0)." },
	{ 0, "engine", "E", option_engine, AT(engine),
	  "auto (the default) chooses for each trial. A named engine lists the trials that it had "
	  "to leave out." },
	{ 0 },
};

const struct command campaign_command = {
	.name = "campaign",
	.summary = "find a program's error-handling defects",
	.synopsis = "-o DIR [OPTION]... (--target NAME|FILE | -- COMMAND...)",
	.description =
		"Runs the program a few times with no fault, to learn what it does and from "
		"where it makes its system calls. Then it fails each of those sites with "
		"each error that is realistic there. It fills the disk, takes away memory, "
		"descriptors and peers, and fails "
		"allocations and error handlers. It also kills the program and cuts its "
		"power wherever it changes a file. It reports every loss of data, crash, hang "
		"and silent wrong result, with its call stack and a command that repeats it.\n\n"
		"Each run is in a sandbox whose writes are thrown away. A campaign that was "
		"stopped or killed goes on when the same command is given again.",
	.groups = { { options, 0 },
		    { target_option_rows, offsetof(struct settings, common) },
		    { schedule_option_rows, offsetof(struct settings, common) },
		    { finish_option_rows, offsetof(struct settings, finish) } },
	.sections = { { "EXIT STATUS",
			"0 if there are no findings, 1 if there are, and 125 if sysfault "
			"itself or a golden run failed, or if nothing was tested." },
		      { "EXAMPLES", " sysfault campaign -o out -- cksum in\n"
				    " sysfault campaign -o out --target nginx" } },
	.takes_command = true,
	.run = run,
};
