#include "campaign/merge.h"
#include "cli/finish.h"

struct settings {
	const char *directory;
	struct finish_options finish;
};

extern const struct command merge_command;

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings shards = { 0 };
	AUTO(strings_free) struct strings warnings = { 0 };
	struct settings settings = { 0 };

	if (command_parse(&merge_command, args, &settings, &shards, err) < 0)
		return -1;
	if (!settings.directory || !shards.count)
		return command_misuse(&merge_command,
				      "give a directory with -o, and then the shards' directories",
				      err);
	if (finish_check(&settings.finish, err) < 0 ||
	    campaign_merge(settings.directory, &shards, &warnings, err) < 0)
		return -1;
	int status = print_report_and_status(&settings.finish, settings.directory, err);

	if ((status < 0 && err->code != ENODATA) || !warnings.count)
		return status;
	AUTO_FREE char *list = strings_join(&warnings, "; ");

	error_fill(err, ENOENT, "%s holds only a part of the campaign: %s", settings.directory,
		   list);
	return error_hint(err, "run those to their end and merge again, into the same directory");
}

static const struct option_row options[] = {
	{ 'o', "output", "DIR", option_text, offsetof(struct settings, directory),
	  "The whole campaign's directory: a new one, or one that holds the same plan." },
	{ 0 },
};

const struct command merge_command = {
	.name = "merge",
	.summary = "join the shards of a campaign",
	.synopsis = "-o DIR [OPTION]... SHARD...",
	.description = "Joins the directories that `campaign --shard` or `misconf --shard` "
		       "wrote, and reports the findings as a single run would. Directories "
		       "of different plans are refused. The shards stay as they are.",
	.groups = { { options, 0 }, { finish_option_rows, offsetof(struct settings, finish) } },
	.sections = { { "EXIT STATUS",
			"0 if there are no findings, and 1 if there are. 125 on a failure, if "
			"nothing was tested, "
			"and if a shard is missing or unfinished; DIR then holds the rest." },
		      { "EXAMPLES", " sysfault merge -o out shard1 shard2" } },
	.run = run,
};
