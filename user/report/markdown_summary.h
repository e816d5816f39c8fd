/* A campaign's result, counts and findings, for the page of a CI job or a comment. */
#pragma once

#include "report/inputs.h"

/* `label` may be NULL. The table of findings takes about `table_size` bytes at most. */
void markdown_summary(struct text *out, const struct summary *summary, const char *label,
		      size_t table_size);
/* The heading over several campaigns. */
void markdown_total(struct text *out, const struct inputs *inputs);
