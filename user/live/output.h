/* Where the records of a trace go: JSON Lines, plain lines, or a terminal with a table below. */
#pragma once

#include "base/json_read.h"
#include "base/nonblocking_writer.h"

struct trace_output {
	struct nonblocking_writer writer;
	char *name; /* for messages */
	bool json, colour, has_table;
	struct json_object *rates; /* the latest, for the table */
	size_t table_lines;	   /* that are on the terminal now */
};

/* `path` is NULL for standard output. The table needs a terminal that nobody else writes to. */
int output_open(struct trace_output *output, const char *path, bool json, bool owns_terminal,
		struct error *err);
void output_show(struct trace_output *output, struct json_object *record);
void output_refresh(struct trace_output *output);
/* Takes the table away for good, and waits until the reader has all. */
int output_drain(struct trace_output *output, struct error *err);
void output_close(struct trace_output *output);
