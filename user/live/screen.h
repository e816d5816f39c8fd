/* Where the records of a trace go: JSON Lines, plain lines, or a terminal with a table below. */
#pragma once

#include "base/json_read.h"
#include "base/nonblocking_writer.h"

struct screen {
	struct nonblocking_writer outlet;
	char *name; /* for messages */
	bool json, colour, has_table;
	struct json_object *rates; /* the latest, for the table */
	size_t table_lines;	   /* that are on the terminal now */
};

/* `path` is NULL for standard output. The table needs a terminal that nobody else writes to. */
int screen_open(struct screen *screen, const char *path, bool json, bool owns_terminal,
		struct error *err);
void screen_show(struct screen *screen, struct json_object *record);
void screen_refresh(struct screen *screen);
/* Takes the table away for good, and waits until the reader has all. */
int screen_drain(struct screen *screen, struct error *err);
void screen_close(struct screen *screen);
