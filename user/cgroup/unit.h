/* Finds systemd units. */
#pragma once

#include "cgroup/scan.h"

/* A name with no suffix means a service. */
int unit_find(const char *typed, struct cgroup_match *out, struct error *err);
