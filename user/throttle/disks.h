/* Finds the block devices that an I/O limit is for. The kernel limits only whole disks. */
#pragma once

#include "cgroup/attach_target.h"
#include "model/rule.h"

struct disks {
	VEC(dev_t) list;
};

/* The disks under the rule's paths, as the target sees those; without paths, every disk. */
int disks_of_rule(const struct rule *rule, const struct attach_target *target, struct disks *out,
		  struct error *err);
/* Returns the disk's index, and adds it if it is new. */
size_t disks_add(struct disks *disks, dev_t disk);
void disks_free(struct disks *disks);
