/* Makes a profile from the ptrace engine's calls, each taken while its thread is still stopped. */
#pragma once

#include "profile/sockets.h"

#define PROFILE_MAX_SITES 100000

/* The first fault at a site, and how many it has had. */
struct faulted_site {
	uint64_t site;	 /* its index in the profile */
	uint64_t number; /* among all the site's calls, as a condition counts */
	uint64_t short_length, count;
	char *path;
};

/* Which calls a profile samples. */
struct profile_scope {
	const char *directory; /* the target's */
	bool with_runtime;
	const bool *in_service;
	/* The name of the service at a port or a Unix socket; or NULL. NULL if there are none. */
	const char *(*service_at)(const void *services, unsigned port, const char *socket);
	const void *services;
};

/* A zeroed one needs only `scope`. */
struct profiler {
	struct profile_scope scope;
	struct profile profile;
	VEC(struct faulted_site) faulted; /* in the order of the faults */

	struct map was_faulted; /* by the index of a site: 1 + its index in `faulted` */
	struct map written;	/* hashes of the paths that were written to */
	struct map file_calls;	/* by site and path: how many calls there have been */
	struct map handlers;
	struct map breaks;	 /* of each process's heap */
	struct map starts;	 /* of each process: 1 + the number of sites when it execed */
	struct map without_heap; /* the processes that have not moved their break yet */
	struct socket_log sockets;
	bool edge_triggered;
};

/* Of `profile` and `faulted`. The rest lasts only as long as the run's init. */
extern const struct codec profiler_codec;

/* `context` is a struct profiler. */
void profiler_take(void *context, const struct event *event);
