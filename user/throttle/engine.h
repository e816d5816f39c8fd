/*
 * The engine that carries disk-slow's rate= and iops=, as I/O limits of a running target's cgroup.
 * It works beside an engine for calls; see engine_add_throttle.
 */
#pragma once

#include "engine/engine.h"

/* It carries the rules that rule_limits_io accepts, and changes nothing until they are armed. */
int throttle_open(const struct ruleset *rules, const struct attach_target *target,
		  struct engine **out, struct error *err);
