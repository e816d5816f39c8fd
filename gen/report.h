/* The results and the cost of a generation. */
#pragma once

#include "errorload/gen_job.h"
#include "task.h"

struct totals {
	uint64_t statuses[STATUS_COUNT];
	uint64_t values, documented, input_tokens, output_tokens;
};

struct report {
	const struct gen_job *job;
	size_t wanted, kept; /* tasks: all, and those that the directory had already */
	struct strings no_page;
	struct totals success, error_code;
	struct totals earlier;	      /* from the record */
	struct json_object *failures; /* their entries of the record */
	uint64_t estimated_input;     /* tokens, in a dry run */
};

/* `entry` is a line of the record. */
void totals_add(struct totals *totals, struct json_object *entry);
void report_add(struct report *report, const struct task *task, struct json_object *entry);
/* To standard output, as text or JSON. */
void report_print(const struct report *report);
void report_free(struct report *report);
