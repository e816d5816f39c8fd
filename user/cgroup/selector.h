/* How a user names targets that are already running. */
#pragma once

#include "base/error.h"
#include "cgroup/pids.h"

/* Exactly one member is set. */
struct attach_selector {
	const char *cgroup, *container, *unit;
	const char *label;   /* KEY=VALUE or KEY; several, joined by commas, must all match */
	const char *service; /* of Compose: NAME or PROJECT/NAME */
	struct pids pids;
};

/* Checks the form of `label` and `service`. It asks no runtime. */
int attach_selector_check(const struct attach_selector *selector, struct error *err);
/* Adds the labels that a container must have, as KEY=VALUE or KEY. The selector is a checked one.
 */
void attach_selector_labels(const struct attach_selector *selector, struct strings *out);
/* "label app=shop", "unit nginx" or "processes 12,14" */
char *attach_selector_text(const struct attach_selector *selector);
