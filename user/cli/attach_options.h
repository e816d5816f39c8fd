/* The WHERE options, and the messages that attach and trace print as they attach and detach. */
#pragma once

#include "cli/options.h"
#include "session/attach.h"

extern const struct option_row selector_option_rows[]; /* fills a struct attach_selector */

/* How many of the options were given. */
int selector_count(const struct attach_selector *selector);
/* Finds the target, and resolves the rules' paths in its file system. */
int attach_find_target(const struct attach_selector *selector, struct ruleset *rules,
		       struct attach_target *out, struct error *err);
/* Arms the rules, and prints the "armed" message. With `quiet`, it does not name the engine. */
void attach_arm_and_report(struct attachment *attachment, bool quiet);
/* Waits until the faults should end, and reports a target that exited. `duration` is 0 for none. */
enum attach_end attach_wait_and_report(struct attachment *attachment, uint64_t duration);
