/* What an engine did and what it missed, once its run is over. */
#pragma once

#include "base/vec.h"
#include "engine/engine.h"

#define EVENT_LOG_VERSION 1

/* A sentence for each kind of call, event or packet that the engine could not handle. */
struct strings engine_describe_losses(const struct engine *engine, const struct ruleset *rules);
/* The last line of an event log. */
struct json_object *engine_summary_json(const struct engine *engine, const struct ruleset *rules);
