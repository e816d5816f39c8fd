/* Encodes the records of a trace as JSON Lines; see schemas/trace.schema.json. */
#pragma once

#include "base/map.h"
#include "live/record.h"

/* A zeroed encoder is ready for use. */
struct record_encoder {
	struct map backtraces; /* a bounded cache: a flood of faults repeats a few stacks */
};

/* Appends one line; none for TRACE_HIDDEN. */
void record_to_json(struct record_encoder *encoder, const struct trace_record *record,
		    struct text *out);
void record_encoder_free(struct record_encoder *encoder);
