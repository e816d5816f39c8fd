/* The rows that a dry run prints. */
#pragma once

#include "cgroup/attach_target.h"

void dry_run_row(const char *label, const char *text);
/* With its cgroup and its processes. */
void dry_run_target(const char *label, const struct attach_target *target);
