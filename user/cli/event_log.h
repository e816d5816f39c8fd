/* --events FILE: JSON Lines, the last of them a summary. */
#pragma once

#include "base/nonblocking_writer.h"
#include "engine/engine.h"

/* A zeroed log accepts events and drops them. */
struct event_log {
	const char *path;
	struct nonblocking_writer writer;
	bool nonblocking; /* count events as lost rather than wait for a slow reader */
	uint64_t start_ns;
};

/* The file is not truncated until event_log_start. */
int event_log_open(struct event_log *log, const char *path, struct error *err);
void event_log_start(struct event_log *log);
struct event_sink event_log_sink(struct event_log *log);
/* Writes the summary, which it frees. Fails if any write did. */
int event_log_finish(struct event_log *log, struct json_object *summary, struct error *err);
void event_log_close(struct event_log *log);
