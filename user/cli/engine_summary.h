/* Reports why an engine was chosen and what it did, on standard error. */
#pragma once

#include "session/session.h"

/* Says what "auto" chose, and why. */
void engine_summary_announce(const struct session *session);
/* Says which rules never fired and why, and what the engine could not see. */
void engine_summary_warn(const struct engine *engine, const struct ruleset *rules);
/* Only the latter. */
void engine_summary_warn_of_losses(const struct engine *engine, const struct ruleset *rules);
/* After a command has run: names --start-after if faults may have ended it in the loader. */
void engine_summary_hint_loader(const struct session *session);
