#include "base/file.h"
#include "cli/command.h"
#include "report/report.h"

struct settings {
	const char *format, *output;
};

extern const struct command report_command;

static int write_to_file(const char *folder, const struct report_format *format, const char *path,
			 struct error *err)
{
	AUTO_FREE char *bytes = NULL;
	size_t length = 0;
	FILE *memory = must_have(open_memstream(&bytes, &length));
	int result = report_write(folder, format, memory, NULL, err);

	must_have(fclose(memory) == 0 ? bytes : NULL);
	return result < 0 ? -1 : file_replace(path, bytes, length, err);
}

static int run(char **args, struct error *err)
{
	AUTO(strings_free) struct strings folders = { 0 };
	struct settings settings = { .format = "text" };

	if (command_parse(&report_command, args, &settings, &folders, err) < 0)
		return -1;
	if (folders.count != 1)
		return command_misuse(&report_command, "give one campaign's folder", err);

	const struct report_format *format = report_format_named(settings.format, err);

	if (!format)
		return -1;
	if (settings.output)
		return write_to_file(folders.items[0], format, settings.output, err);
	return report_write(folders.items[0], format, stdout, NULL, err);
}

static const struct option_row options[] = {
	{ 0, "format", "text|json|jsonl", option_text, offsetof(struct settings, format),
	  "text (the default) and json give the findings and the counts. jsonl gives every trial, "
	  "one "
	  "on each line." },
	{ 'o', "output", "FILE", option_text, offsetof(struct settings, output),
	  "Write to FILE, not to standard output." },
	{ 0 },
};

const struct command report_command = {
	.name = "report",
	.summary = "print a campaign's findings or trials",
	.synopsis = "DIR [--format F] [-o FILE]",
	.description = "Reads the campaign in DIR, and changes nothing in it. A campaign that is "
		       "still running, "
		       "or was stopped, gives a report that is marked as partial.",
	.groups = { { options, 0 } },
	.sections = { { "EXIT STATUS",
			"0, whether or not there are findings; 125 on a failure." } },
	.run = run,
};
