#include "cli/conclusion.h"

#include "report/report.h"

const struct option_row conclusion_option_rows[] = {
	{ 0 },
};

int conclusion_check(UNUSED const struct conclusion *conclusion, UNUSED struct error *err)
{
	return 0;
}

int conclusion_reach(UNUSED const struct conclusion *conclusion, const char *folder,
		     struct error *err)
{
	size_t findings = 0;

	if (report_write(folder, report_format_named("text", err), stdout, &findings, err) < 0)
		return -1;
	return findings > 0;
}
