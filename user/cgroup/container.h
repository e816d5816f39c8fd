/*
 * Finds containers. A runtime maps a name to an id, and a scan of the processes maps the id to a
 * cgroup.
 */
#pragma once

#include "cgroup/runtimes.h"
#include "cgroup/scan.h"

/* By name, id, or the start of an id. */
int container_find(const char *typed, struct cgroup_match *out, struct error *err);

/*
 * The step of container_find that follows the query and the scan. It fails with ESRCH if the
 * container is unknown or does not run.
 */
int container_match(struct containers *known, const struct cgroup_scan *scan, const char *typed,
		    struct cgroup_match *out, struct error *err);
/* Adds each running container that has the labels of the query. Fails with ESRCH if none runs. */
int containers_match_labelled(const struct containers *known, const struct cgroup_scan *scan,
			      struct cgroup_matches *out, struct error *err);

/* Such an id needs no runtime's help. */
bool container_is_full_id(const char *text);
/* The full id in the cgroup's name, or NULL. */
char *container_id_of(const struct populated_cgroup *cgroup);
