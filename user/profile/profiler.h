/* Makes a profile from the ptrace engine's calls, each taken while its thread is still stopped. */
#pragma once

#include "model/event.h"
#include "profile/profile.h"

#define PROFILE_MAX_SITES 100000

/* A zeroed one is ready. */
struct profiler {
	struct profile profile;
	struct map written;	/* hashes of the paths that were written to */
	unsigned global_traits; /* the traits that belong to the whole target */
};

void profiler_take(struct profiler *profiler, const struct event *event);
