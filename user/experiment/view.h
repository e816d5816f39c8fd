/*
 * Shows an experiment as it runs: a line for each event and, on a terminal, a table of the probes
 * below them. It never waits for its reader.
 */
#pragma once

#include "base/nonblocking_writer.h"
#include "model/experiment_result.h"

enum view_tone {
	TONE_PLAIN,
	TONE_FAULT,
	TONE_GOOD,
	TONE_BAD,
};

struct view {
	struct nonblocking_writer writer;
	bool on_terminal, colour;
	size_t table_lines; /* on the terminal now */
	uint64_t drawn_ns;
};

void view_open(struct view *view);
void view_line(struct view *view, uint64_t at_ns, enum view_tone tone, const char *label,
	       const char *format, ...) PRINTF(5);
/* Writes what is waiting, and redraws the table if that is due. Returns when it is next due. */
uint64_t view_refresh(struct view *view, const struct experiment_result *result, int phase,
		      uint64_t now_ns);
/* Removes the table, and waits until all is written. */
void view_close(struct view *view);
