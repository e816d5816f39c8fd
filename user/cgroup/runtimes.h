/* The containers that the installed runtimes know of, running or not. */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct container {
	char *id;
	struct strings names;
	pid_t pid; /* set if the id is too short to identify a cgroup; or 0 */
};

struct containers {
	VEC(struct container) list;
	struct strings queried, errors;
};

void containers_query_runtimes(struct containers *out);
/* Returns the container with that id, adding it if it is new. */
struct container *containers_add(struct containers *containers, const char *id);
void containers_free(struct containers *containers);
