/* What a trace asks of its session, and what it takes from the session for its summary. */
#pragma once

#include "live/live.h"
#include "session/session.h"

struct engine_run live_engine_run(struct live *live, const struct ruleset *rules);
struct trace_totals trace_totals_of(const struct session *session);
void trace_totals_free(struct trace_totals *totals);
