/* Writes the records of a trace as JSON Lines or text. A terminal also gets a table of rates. */
#pragma once

#include "base/nonblocking_writer.h"
#include "live/record_json.h"

struct trace_output {
	struct nonblocking_writer writer;
	struct record_encoder encoder;
	char *name;	      /* for error messages */
	const char *instance; /* see live_join; or NULL */
	uint64_t time_offset_ns;
	bool json, colour, has_table;
	bool has_rates;
	struct call_rates rates; /* the latest rates, for the table */
	size_t table_lines;	 /* the lines of the table that is on the terminal now */
};

/* `path` is NULL for standard output. The table needs a terminal with no other writer. */
int output_open(struct trace_output *output, const char *path, bool json, bool owns_terminal,
		struct error *err);
/* Buffers the record and never blocks. Drops the record if the reader is too far behind. */
void output_show(struct trace_output *output, const struct trace_record *record);
/* Writes as much as is possible without blocking, and redraws the table if it was erased. */
void output_refresh(struct trace_output *output);
/* Removes the table permanently, and blocks until all buffered output is written. */
int output_drain(struct trace_output *output, struct error *err);
void output_close(struct trace_output *output);
