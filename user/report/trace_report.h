/* The report of a saved trace. */
#pragma once

#include "report/trace_file.h"

#include <stdio.h>

struct trace_report {
	const char *path;
	struct trace_file trace;
	struct fault_groups groups;
	char *headline;		 /* "12 faults from 2 stacks" */
	struct strings facts;	 /* sentences: how the faults ended, and whether it recovered */
	struct strings not_seen; /* sentences */
};

/* `out` starts zeroed, and needs trace_report_free even after a failure. */
int trace_report_read(const char *path, struct trace_report *out, struct error *err);
void trace_report_free(struct trace_report *report);

void trace_report_text(const struct trace_report *report, FILE *out);
void trace_report_json(const struct trace_report *report, FILE *out);
