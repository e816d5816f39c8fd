/* The formats of a report. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

#define REPORT_PAGE "report.html" /* in a campaign's folder */

struct report_format;

const struct report_format *report_format_named(const char *name, struct error *err);
/* The format that the ending of a file's name stands for; text if there is none. */
const struct report_format *report_format_of_file(const char *path);
/* "-" is standard output. A failure leaves an old file whole. */
int report_write(struct inputs *inputs, const struct report_format *format, const char *path,
		 struct error *err);
