/* Runs an instance_watch in a child process, for a caller that must not wait for a runtime. */
#pragma once

#include "base/text.h"
#include "cgroup/instances.h"

/* Starts zeroed. */
struct instance_feed {
	pid_t pid;
	int fd; /* readable when a list has come */
	struct text received;
};

enum feed_result {
	FEED_NOTHING,
	FEED_LIST,
	FEED_ERROR, /* of one look; the watch goes on */
	FEED_ENDED, /* the child has died */
};

int instance_feed_start(const struct attach_selector *selector, struct instance_feed *out,
			struct error *err);
/* Never blocks. Replaces `out` with the next list, or fills `err`. */
enum feed_result instance_feed_read(struct instance_feed *feed, struct attach_instances *out,
				    struct error *err);
void instance_feed_stop(struct instance_feed *feed);
