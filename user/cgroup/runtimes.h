/* The containers that the installed runtimes know of, running or not. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct container {
	char *id;
	struct strings names;
	pid_t pid;	 /* set if the id is too short to identify a cgroup; or 0 */
	bool has_labels; /* all of those that were asked for */
	bool is_pause;	 /* it only holds the namespaces of a pod */
	bool is_late;	 /* the user cannot have meant it by the start of its id */
	bool is_stale;	 /* its names are those of an earlier query */
};

struct containers {
	VEC(struct container) list;
	struct strings queried, errors; /* of the latest query */
	struct strings skipped;		/* the programs that a query leaves out */
	struct strings failed;		/* those that have a line in `errors` */
	bool adds_late;			/* the first look is over */
};

/*
 * Adds to `out`, or updates it. With `labels` (KEY=VALUE or KEY), containers that lack one may be
 * left out.
 */
void containers_query_runtimes(const struct strings *labels, struct containers *out);
/* Returns the container with that id, adding it if it is new. */
struct container *containers_add(struct containers *containers, const char *id);
void containers_free(struct containers *containers);
