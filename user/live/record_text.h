/* Formats the records of a trace as text. */
#pragma once

#include "live/record.h"

/* Appends whole lines; none for a start, an exec, a successful exit or rates without calls. */
void record_to_text(const struct trace_record *record, bool colour, struct text *out);
/*
 * Appends a table of the most frequent calls, at most `max_lines` long and 60 columns wide.
 * Returns the number of lines.
 */
size_t rates_to_table(const struct call_rates *calls, size_t max_lines, struct text *out);
