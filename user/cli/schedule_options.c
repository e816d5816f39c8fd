#include "cli/schedule_options.h"

#include "base/number.h"
#include "base/path.h"
#include "campaign/shard.h"
#include "campaign/slurm.h"
#include "cli/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int set_shard(void *field, const char *value, struct error *err)
{
	return shard_parse(value, field, err);
}

static int set_slurm(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 0, MAX_SHARDS, field, err);
}

#define AT(member) offsetof(struct target_options, campaign.schedule.member)

const struct option_row schedule_option_rows[] = {
	{ 0, "budget", "TIME", option_duration, AT(budget_ns),
	  "Aim to end after TIME, with the most promising trials run and their findings "
	  "confirmed. The same command goes on from there." },
	{ 0, "shard", "I/N", set_shard, AT(shard),
	  "Run only the Ith of N equal parts of the plan; `sysfault merge` joins them. Shards "
	  "whose directories lie side by side share one plan." },
	{ 0, "fresh", NULL, option_flag, AT(fresh),
	  "Discard the campaign that DIR holds, and start over. Without this, a campaign whose "
	  "program or input files have changed is refused." },
	{ 0, "plan-only", NULL, option_flag, AT(plan_only),
	  "Make the golden runs and the plan, and run no trial." },
	{ 0, "plan-from", "DIR", option_text, AT(plan_from),
	  "Take the plan that the same command made in DIR." },
	{ 0, "slurm", "N", set_slurm, AT(slurm),
	  "Make the plan here, and submit N shards to Slurm as a job array, with a merge that "
	  "follows them. Each asks for one CPU, or for as many as -j gives (default: 0, which runs "
	  "the trials here)." },
	{ 0 },
};

static int submit(const struct command *command, char **args, const struct target_options *options,
		  const struct finish_options *finish, struct error *err)
{
	const struct campaign_settings *settings = &options->campaign;
	AUTO_FREE char *program = path_read_link(AT_FDCWD, "/proc/self/exe");
	AUTO(strings_free) struct strings head = { 0 };
	AUTO(strings_free) struct strings merge = { 0 };
	AUTO(strings_free) struct strings replaced = { 0 };
	const struct slurm_request request = { settings->directory,
					       settings->schedule.slurm,
					       settings->workers_given ? settings->workers : 0,
					       &head,
					       &options->source.argv,
					       &merge };
	struct slurm_jobs jobs;

	if (!program)
		return error_sys(err, "cannot find sysfault's own file");
	strings_add(&head, program);
	strings_add(&head, command->name);
	/*
	 * Each shard gets its own values for these. One that Slurm starts again must resume, and
	 * --fresh has removed the old shards already.
	 */
	strings_split(&replaced, "output plan-from slurm fresh", " ");
	command_options_without(command, args, &replaced, &head);
	strings_add_argv(&merge, (char *[]){ program, "merge", NULL });
	if (finish->known)
		strings_take(&merge, xformat("--known=%s", finish->known));
	if (slurm_submit(&request, &jobs, err) < 0)
		return -1;
	message("submitted job array %" PRIu64 " of %" PRIu64 " shard%s; job %" PRIu64
		" merges them, and writes %s/report.txt",
		jobs.array, request.count, plural(request.count), jobs.merge, settings->directory);
	printf("%" PRIu64 "\n", jobs.merge);
	return 0;
}

/* With `-- sort < in`, "no findings" would be of an empty input. */
static void warn_of_unused_input(const struct target_options *options)
{
	int waiting = 0;

	if (options->source.argv.count && !options->target.input && !isatty(STDIN_FILENO) &&
	    ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0)
		message("warning: the program did not get sysfault's standard input; give it a "
			"file with --stdin");
}

int run_or_submit(const struct command *command, char **args, struct target_options *options,
		  const struct finish_options *finish, struct error *err)
{
	struct schedule *schedule = &options->campaign.schedule;

	if (schedule->slurm && (schedule->shard.count || schedule->plan_only))
		return command_misuse(command, "--slurm goes with neither --shard nor --plan-only",
				      err);
	if ((schedule->slurm && slurm_check(schedule->slurm, err) < 0) ||
	    finish_check(finish, err) < 0)
		return -1;
	schedule->plan_only |= schedule->slurm > 0;
	if (campaign_run(&options->campaign, err) < 0)
		return status_of_failure(
			err, schedule->fresh
				     ? "; the same command without --fresh goes on from here"
				     : "; the same command goes on from here");
	warn_of_unused_input(options);
	if (schedule->slurm)
		return submit(command, args, options, finish, err);
	return schedule->plan_only
		       ? 0
		       : print_report_and_status(finish, options->campaign.directory, err);
}
