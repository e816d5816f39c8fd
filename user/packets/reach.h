/* Checks beforehand that the cgroup programs and the relay reach the target, and only the target.
 */
#pragma once

#include "cgroup/attach_target.h"

#include "packets_abi.h"

int reach_check(const struct attach_target *target, const struct sf_packet_rule *rules,
		size_t rule_count, struct error *err);
