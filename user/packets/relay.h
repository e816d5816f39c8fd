/*
 * The "relay" is the process that sends the resets and the delayed packets that the cgroup programs
 * ask for. It is a process of its own so that its timing does not depend on what else sysfault is
 * doing, and so that it can deliver what it holds when sysfault is killed. It holds no link.
 */
#pragma once

#include "cgroup/attach_target.h"
#include "model/ruleset.h"

#include "packets_abi.h"

struct relay_setup {
	const struct attach_target *target;
	const struct ruleset *ruleset;
	int ring;
	/* In the memory that is shared with the programs. */
	const struct sf_packet_rule *rules;
	__u64 *holding, *unsent;
};

/* A zeroed one is not running. */
struct relay {
	pid_t pid;
	int socket;
};

int relay_start(const struct relay_setup *setup, struct relay *out, struct error *err);
/*
 * After a change of `holding`: waits until the connections of the rules in the mask `begun` are
 * reset, and the packets of the rules that have ended are delivered.
 */
void relay_update(const struct relay *relay, uint64_t begun);
bool relay_has_died(const struct relay *relay);
/* Ends all rules, and waits until the held packets are delivered. */
void relay_stop(struct relay *relay);

/* Waits until each cgroup program that is running now has returned. */
void await_programs(void);
