/* The formats of a report. */
#pragma once

#include "model/experiment_result.h"
#include "report/inputs.h"

#include <stdio.h>

#define REPORT_PAGE "report.html" /* in the directory of a campaign or an experiment */

struct report_format;

const struct report_format *report_format_named(const char *name, struct error *err);
/* The format that a file's extension selects; text if there is none. */
const struct report_format *report_format_of_file(const char *path);
/* "-" is standard output. A failure leaves an existing file unchanged. */
int report_write(struct inputs *inputs, const struct report_format *format, const char *path,
		 struct error *err);
/* The same for a file that `trace --json` wrote. */
int report_write_trace(const char *trace, const struct report_format *format, const char *path,
		       struct error *err);
/* The same for an experiment. `folder` has the traces that the result names. */
int report_write_experiment(const struct experiment_result *result, const char *folder,
			    const struct report_format *format, const char *path,
			    struct error *err);
/* Writes the experiment's REPORT_PAGE into its folder. */
int report_write_experiment_page(const struct experiment_result *result, const char *folder,
				 struct error *err);
