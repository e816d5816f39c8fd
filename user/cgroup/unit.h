/* Finds systemd units. */
#pragma once

#include "cgroup/scan.h"

/* A name with no suffix means a service. */
int unit_find(const char *typed, struct cgroup_match *out, struct error *err);
/* The same in a given scan. `alias` starts as NULL, and keeps what systemctl has said of the name.
 */
int unit_match(const struct cgroup_scan *scan, const char *typed, char **alias,
	       struct cgroup_match *out, struct error *err);
