/* The page of a saved trace. */
#pragma once

#include "report/trace_report.h"

void trace_report_html(const struct trace_report *report, FILE *out);
