#include "cli/finish.h"

#include "cli/message.h"
#include "report/known.h"
#include "report/report.h"

const struct option_row finish_option_rows[] = {
	{ 0, "known", "OLD", option_text, offsetof(struct finish_options, known),
	  "Sort the findings into new, known and fixed, and exit 1 only for new ones. OLD is an "
	  "earlier campaign's directory, or a file from `sysfault report --format known`." },
	{ 0 },
};

int finish_check(const struct finish_options *finish, struct error *err)
{
	AUTO(known_list_free) struct known_list known = { 0 };

	return finish->known ? known_read(finish->known, &known, err) : 0;
}

/* The findings are already printed, so a failure here must not change the exit status. */
static void write_page(struct inputs *inputs, const char *directory)
{
	AUTO_FREE char *path =
		xformat("%s%s" REPORT_PAGE, directory, has_suffix(directory, "/") ? "" : "/");
	struct error err = { 0 };

	if (report_write(inputs, report_format_of_file(path), path, &err) < 0)
		message("warning: %s", err.message);
	else
		message("the full report is in %s", path);
}

static int check_all_ran(const struct summary *summary, struct error *err)
{
	size_t count = summary->errors.list.count;

	if (!count)
		return 0;
	error_fill(err, EIO, "%zu trial%s could not be run", count, plural(count));
	return error_hint(err, "the same command retries %s", count == 1 ? "it" : "them");
}

static int check_some_tested(const struct summary *summary, struct error *err)
{
	if (!summary_tested_nothing(summary))
		return 0;
	error_fill(err, ENODATA, "nothing was tested");
	if (summary->total.verdicts[VERDICT_NOT_APPLIED])
		return error_hint(err, "the program never read the file; check its path");
	if (tally_trials(&summary->total))
		return error_hint(err, "no fault fired; check that the program makes the calls, "
				       "and uses the files, that the faults name");
	if (summary->left_out.list.count)
		return error_hint(err, "leave out --engine");
	if (summary->planned)
		return error_hint(err, "no trial was run; give a larger --budget");
	return error_hint(err, "the plan is empty; check the options that narrow it, and that the "
			       "program has some work to do");
}

int print_report_and_status(const struct finish_options *finish, const char *directory,
			    struct error *err)
{
	AUTO(strings_free) struct strings paths = { 0 };
	AUTO(inputs_free) struct inputs inputs = { 0 };

	strings_add(&paths, directory);
	if (inputs_read(&paths, NO_PRICES, &inputs, err) < 0 ||
	    inputs_apply_known(&inputs, finish->known, err) < 0 ||
	    report_write(&inputs, report_format_named("text", err), "-", err) < 0)
		return -1;
	write_page(&inputs, directory);
	if (inputs_new_findings(&inputs))
		return 1;
	const struct summary *summary = &inputs.campaigns.items[0].summary;

	return check_all_ran(summary, err) < 0 ? -1 : check_some_tested(summary, err);
}
