/* Containers. A runtime gives the id behind a name, and the processes give the cgroup of that id.
 */
#pragma once

#include "cgroup/scan.h"

/* By name, id, or the start of an id. */
int container_find(const char *typed, struct cgroup_match *out, struct error *err);
