/* --events FILE: JSON Lines, the last of them a summary. */
#pragma once

#include "engine/engine.h"

#include <stdio.h>

#define EVENT_LOG_VERSION 1

/* A zeroed one takes events and drops them. */
struct event_log {
	const char *path;
	FILE *file;
	int problem; /* the first errno of a write */
	uint64_t start_ns;
};

int event_log_open(struct event_log *log, const char *path, struct error *err);
struct event_sink event_log_sink(struct event_log *log);
/* Writes the summary, which it frees, and closes the file. Fails if any line was lost. */
int event_log_finish(struct event_log *log, struct json_object *summary, struct error *err);
