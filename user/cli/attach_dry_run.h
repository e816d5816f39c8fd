/* attach --dry-run: lists the processes, rules and paths that would be hit. */
#pragma once

#include "cli/attach_options.h"

int attach_dry_run(const struct attach_where *where, enum engine_choice choice,
		   const struct ruleset *rules, struct error *err);
