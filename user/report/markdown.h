/* Markdown: a summary for a CI job, and a bug report for each finding. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

/* The summary and as many bug reports as fit a GitHub comment; or those of `inputs->finding` alone.
 */
int markdown_report_write(struct inputs *inputs, FILE *out, struct error *err);
