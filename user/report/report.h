/* The formats of a report. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

#define REPORT_PAGE "report.html" /* in a campaign's directory */

struct report_format;

const struct report_format *report_format_named(const char *name, struct error *err);
/* The format that a file's extension selects; text if there is none. */
const struct report_format *report_format_of_file(const char *path);
/* "-" is standard output. A failure leaves an existing file unchanged. */
int report_write(struct inputs *inputs, const struct report_format *format, const char *path,
		 struct error *err);
