#include "base/number.h"
#include "campaign/recheck.h"
#include "cli/target_options.h"
#include "report/recheck.h"

struct settings {
	struct campaign_settings campaign;
	const char *image;
	bool as_json;
};

extern const struct command recheck_command;

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings operands = { 0 };
	AUTO(recheck_free) struct recheck recheck = { 0 };
	struct settings settings = { .campaign = target_options_default().campaign };

	if (command_parse(&recheck_command, args, &settings, &operands, err) < 0)
		return -1;
	if (!operands.count)
		return command_misuse(&recheck_command, "give a campaign's directory", err);
	const struct strings names = { operands.items + 1, operands.count - 1, 0 };

	settings.campaign.directory = operands.items[0];
	target_extend_path();
	if (campaign_recheck(&settings.campaign, settings.image, &names, &recheck, err) < 0)
		return status_of_failure(err, "");
	(settings.as_json ? recheck_write_json : recheck_write_text)(stdout, &recheck);
	return !recheck_passed(&recheck);
}

static int set_jobs(void *field, const char *value, struct error *err)
{
	return parse_decimal(value, 1, CAMPAIGN_MAX_WORKERS, field, err);
}

static const struct option_row options[] = {
	{ 'j', "jobs", "N", set_jobs, offsetof(struct settings, campaign.workers),
	  "How many runs at a time (default: one for each core)." },
	{ 0, "image", "IMAGE", option_text, offsetof(struct settings, image),
	  "The rebuilt image (default: whichever has the name of the campaign's image now)." },
	{ 0, "json", NULL, option_flag, offsetof(struct settings, as_json),
	  "Print the result as one JSON document." },
	{ 0 },
};

const struct command recheck_command = {
	.name = "recheck",
	.summary = "try a campaign's findings on the rebuilt program",
	.synopsis = "[OPTION]... DIR [FINDING]...",
	.description =
		"Finds the sites of each finding in the program as it is now, by their calls, "
		"files, "
		"functions and lines, and gives them the same faults. It says of each finding "
		"\"fixed\", \"still there\" or \"site not found\". The campaign's directory does "
		"not "
		"change.\n\n"
		"FINDING is a finding's id, or its number in the report, as '#3'. Quote that, "
		"since "
		"a # starts a comment in a shell. Without any, all findings are tried.",
	.groups = { { options, 0 } },
	.sections = { { "EXIT STATUS",
			"0 if all are fixed, and 1 if not. 125 if sysfault itself or "
			"a golden run failed." },
		      { "EXAMPLES", " make && sysfault recheck out\n sysfault recheck out '#2'" } },
	.run = run,
};
