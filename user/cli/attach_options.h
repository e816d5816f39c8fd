/* The options that make up WHERE, and what attach and trace say as they take hold and let go. */
#pragma once

#include "cli/options.h"
#include "session/attach.h"

extern const struct option_row selector_option_rows[]; /* fills a struct attach_selector */

/* How many of the options were given. */
int selector_count(const struct attach_selector *selector);
/* Finds the subject, and points the rules' paths at its files. */
int attach_find_target(const struct attach_selector *selector, struct ruleset *rules,
		       struct attach_target *out, struct error *err);
/* Makes the faults live, and says so. */
void attach_arm_and_report(struct attachment *attachment);
/* Waits for the faults' end, and says what it was. `duration` is 0 for none. */
enum attach_end attach_wait_and_report(struct attachment *attachment, uint64_t duration);
