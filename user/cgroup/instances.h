/*
 * The instances of a selector. An instance is one life of a container, unit, cgroup or set of
 * processes: a restart ends it and begins another.
 */
#pragma once

#include "base/codec.h"
#include "cgroup/attach_target.h"

struct attach_instance {
	char *name;	/* the same after a restart: "web", "prod/shop-0/api", "nginx.service" */
	char *identity; /* differs after each restart, and between any two instances */
	char *label;	/* "container web (3f2a9c1b04de)" */
	uint64_t started_ns; /* as clock_now: its program has run since then at the earliest */
	bool holds_sysfault; /* a unit or cgroup; such a container is never an instance */

	/* For attach_instance_open. */
	char *directory;    /* of its cgroup; NULL for named processes */
	uint64_t cgroup_id; /* the directory's inode */
	bool may_be_empty;
	struct pids pids;     /* the named processes, or the cgroup's oldest */
	uint64_t start_ticks; /* of the first of those */
};

/* Starts zeroed. */
struct attach_instances {
	VEC(struct attach_instance) list; /* sorted by name */
	struct error why_none;		  /* if the list is empty: what to tell the user */
};

/* To copy an instance, or to send one or a `list` to another process of sysfault. */
extern const struct codec attach_instance_codec, attach_instance_list_codec;

/* The instance with that identity, or NULL. */
const struct attach_instance *attach_instances_find(const struct attach_instances *instances,
						    const char *identity);
void attach_instances_free(struct attach_instances *instances);

/*
 * As attach_target_find, with its guards, but it asks no runtime and scans no processes. It fails
 * with ESRCH if the instance has ended.
 */
int attach_instance_open(const struct attach_instance *instance, struct attach_target *out,
			 struct error *err);
/* False once its oldest process, or the first named one, has exited. */
bool attach_instance_is_running(const struct attach_instance *instance);
void attach_instance_free(struct attach_instance *instance);
