/* The WHERE options, and the messages that attach and trace print as they attach and detach. */
#pragma once

#include "cli/follow_worker.h"
#include "cli/options.h"

#define WHERE_OPTIONS "--container, --label, --service, --unit, --cgroup and --pid"

struct attach_where {
	struct attach_selector selector;
	bool follows;
	struct follow_worker *worker; /* set in a process that serves one of several instances */
};

extern const struct option_row where_option_rows[]; /* fills a struct attach_where */

/* How many of the WHERE_OPTIONS were given. */
int selector_count(const struct attach_selector *selector);
int attach_where_check(const struct attach_where *where, struct error *err);
/* Whether there may be several instances, so that the command has to go through follow.h. */
bool attach_where_is_many(const struct attach_where *where);

/* Finds the target, and resolves the rules' paths in its file system. */
int attach_find_target(const struct attach_where *where, struct ruleset *rules,
		       struct attach_target *out, struct error *err);
/* Names the engine, unless `quiet`. A worker then waits until all the first ones are ready. */
int attach_get_ready(const struct attach_where *where, struct attachment *attachment, bool quiet,
		     struct error *err);
/* Arms the rules, and prints the "armed" message. */
void attach_arm_and_report(const struct attach_where *where, struct attachment *attachment);
/* Waits until the faults should end, and reports a target that exited. `duration` is 0 for none. */
enum attach_end attach_wait_and_report(const struct attach_where *where,
				       struct attachment *attachment, uint64_t duration);
/* Warns of what the engine lost, and of the rules that never fired unless the parent does. */
void attach_warn(const struct attach_where *where, const struct attachment *attachment);
