/*
 * Lists the instances of a selector, once or again and again. A watch asks the runtimes at first,
 * and then only when a container appears that they have not been asked about. Both calls block:
 *
 *	do
 *		instance_watch_list(watch, &instances, err);
 *	while (instance_watch_wait(watch, fd, NEVER));
 */
#pragma once

#include "cgroup/instances.h"

/*
 * Replaces `out` with the instances that run now. None is no error, but an ambiguous name is. A
 * container counts once its runtime has run its program, a cgroup while it has a process, and a
 * paused one counts too. This asks the runtimes each time.
 */
int attach_instances_list(const struct attach_selector *selector, struct attach_instances *out,
			  struct error *err);

struct instance_watch;

/* `selector` must outlive the watch. */
struct instance_watch *instance_watch_new(const struct attach_selector *selector);
/* As attach_instances_list. It may be called again after a failure. */
int instance_watch_list(struct instance_watch *watch, struct attach_instances *out,
			struct error *err);
/*
 * Returns true once the list may differ from the last one, and at least once a second. Returns
 * false at the deadline, or when `fd` (-1 for none) is readable or closed at its other end.
 */
bool instance_watch_wait(struct instance_watch *watch, int fd, uint64_t deadline);
void instance_watch_free(struct instance_watch *watch);
DEFINE_AUTO(struct instance_watch *, instance_watch_free)
