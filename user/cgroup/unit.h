/* systemd's units. */
#pragma once

#include "cgroup/scan.h"

/* A name with no suffix is a service's. */
int unit_find(const char *typed, struct cgroup_match *out, struct error *err);
