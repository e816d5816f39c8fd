/* Turns an engine's events and watch into the records of a trace; see schemas/trace.schema.json. */
#pragma once

#include "live/recovery.h"
#include "model/event.h"

struct live_settings {
	const char *path; /* NULL for standard output */
	bool json, owns_terminal;
	const struct ruleset *rules;
};

struct live;

int live_open(const struct live_settings *settings, struct live **out, struct error *err);
struct event_sink live_sink(struct live *live);
/* The target's files lie under `root`, which may be NULL. Until now, events are dropped. */
void live_start(struct live *live, struct sf_stats *stats, const char *root);
/* Does what is due, and returns when to call it again. */
uint64_t live_tick(struct live *live);
bool live_has_reader(const struct live *live);

void live_faults_ended(struct live *live, const char *why);
/* Whether the last fault's story is told, and waiting longer for recovery would add nothing. */
bool live_has_seen_enough(const struct live *live);
/* Tells the rest, and last the summary, which it frees. */
int live_finish(struct live *live, const struct target_exit *target, struct json_object *summary,
		struct error *err);
void live_free(struct live *live);
DEFINE_AUTO(struct live *, live_free)
