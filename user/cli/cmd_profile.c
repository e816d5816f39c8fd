#include "campaign/test_suite.h"
#include "cli/message.h"
#include "cli/target_options.h"
#include "faults/plan.h"
#include "profile/profile_codec.h"

struct settings {
	struct target_options common;
	const char *output;
};

extern const struct command profile_command;

static void settings_free(struct settings *settings)
{
	target_options_free(&settings->common);
}

static int run(char **args, struct error *err)
{
	AUTO(settings_free) struct settings settings = { .common = target_options_default() };
	AUTO(profile_free) struct profile profile = { 0 };

	if (command_parse(&profile_command, args, &settings, &settings.common.source.argv, err) < 0)
		return -1;
	if (!settings.output)
		return command_misuse(&profile_command, "give the profile's file with -o", err);
	if (target_options_finish(&profile_command, &settings.common, err) < 0)
		return -1;
	if (campaign_profile(&settings.common.campaign, &profile, err) < 0)
		return status_of_failure(err, "");
	struct plan_options plan = test_suite_options(&settings.common.campaign, &profile);

	VEC_EACH(site, &profile.sites)
		site->omitted = copy_or_null(call_plan_omits(site, &plan));
	if (profile_write_file(&profile, settings.output, err) < 0)
		return -1;
	size_t sites = profile.sites.count;

	message("%zu site%s in %s", sites, plural(sites), settings.output);
	return 0;
}

static const struct option_row options[] = {
	{ 'o', "output", "FILE", option_text, offsetof(struct settings, output),
	  "Where to write the JSON." },
	{ 0 },
};

const struct command profile_command = {
	.name = "profile",
	.summary = "list the sites at which a program makes system calls",
	.synopsis = "-o FILE [OPTION]... (--target NAME|FILE | -- COMMAND...)",
	.description = "Makes the golden runs of a campaign, in the sandbox, and writes what they "
		       "show: how often each system call was made, and each site with its call "
		       "stack. A site's \"site\" can be given to site= in a rule.",
	.groups = { { options, 0 }, { target_option_rows, offsetof(struct settings, common) } },
	.sections = { { "EXIT STATUS", "0, or 125 if sysfault itself or a golden run failed." } },
	.takes_command = true,
	.run = run,
};
