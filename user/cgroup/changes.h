/* Tells when cgroups are made or removed, and when they gain or lose their processes. */
#pragma once

#include "base/map.h"

struct cgroup_changes {
	int inotify;	    /* readable after a change; or -1 */
	struct map paths;   /* of the watches */
	bool is_incomplete; /* a limit of inotify was reached, so some changes go untold */
};

void cgroup_changes_open(struct cgroup_changes *out);
/* Empties the descriptor, and watches the cgroups that are new. Returns whether anything changed.
 */
bool cgroup_changes_read(struct cgroup_changes *changes);
void cgroup_changes_close(struct cgroup_changes *changes);
