/*
 * Finds containers. A runtime maps a name to an id, and a scan of the processes maps the id to a
 * cgroup.
 */
#pragma once

#include "cgroup/scan.h"

/* By name, id, or the start of an id. */
int container_find(const char *typed, struct cgroup_match *out, struct error *err);
