/* Encodes the records of a trace as JSON Lines; see schemas/trace.schema.json. */
#pragma once

#include "live/record.h"

/* Appends one line; none for TRACE_HIDDEN. */
void record_to_json(const struct trace_record *record, struct text *out);
