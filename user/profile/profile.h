/* A profile: the sites at which a target makes system calls when nothing fails. */
#pragma once

#include "base/map.h"
#include "model/backtrace.h"
#include "model/rule.h"

#define PROFILE_FORMAT "sysfault-profile"
#define PROFILE_VERSION 1
#define MAX_SITE_FILES 16

/* What a call worked on, as far as that decides how it can fail. */
enum trait {
	TRAIT_KERNEL_FILE = 1 << 0, /* under /proc, /sys or /dev */
	TRAIT_WRITTEN = 1 << 1,	    /* a file that the target has written to */
	TRAIT_CREATES = 1 << 2,
	TRAIT_TCP = 1 << 3,
	TRAIT_BLOCKING = 1 << 4,
	TRAIT_INTERRUPTIBLE = 1 << 5,	/* the thread can run a signal handler without SA_RESTART */
	TRAIT_EDGE_TRIGGERED = 1 << 6,	/* the target uses EPOLLET */
	TRAIT_HANDLES_SIGNALS = 1 << 7, /* the thread can run some signal handler */
	TRAIT_UDP = 1 << 8,
	TRAIT_UNIX = 1 << 9,	  /* a Unix stream socket */
	TRAIT_OWN_PEER = 1 << 10, /* the process made the other end too */
	TRAIT_ACCEPTED = 1 << 11, /* the other end made the connection */
	TRAIT_DNS = 1 << 12,
	TRAIT_UNUSED = 1 << 13, /* a connection in progress, which is never used or asked about */
	TRAIT_CROSSES_DIRECTORIES = 1 << 14,
	TRAIT_GROWS = 1 << 15,	    /* a brk that raises the break */
	TRAIT_START_UP = 1 << 16,   /* a brk by which the C library sets itself or its heap up */
	TRAIT_IN_SERVICE = 1 << 17, /* a server had become ready */
	TRAIT_COUNT = 18
};

/* One call at a site, which succeeded. */
struct site_call {
	uint64_t number;   /* among the site's calls, from 1; 0 if there is no such call */
	uint64_t filtered; /* how many earlier ones -P and --except left out of that count */
	uint64_t args[SF_ARGS];
	uint64_t result;
	unsigned traits;
	char *path;    /* may be NULL */
	char *service; /* of the target, at the socket's other end; or NULL */
};

struct site {
	const struct syscall *call;
	enum sf_fd_kind fd_kind; /* a stack has a site for each kind of descriptor that it uses */
	struct site_key key;
	struct backtrace stack; /* never empty */
	size_t workload;	/* the first workload that reaches the site */
	uint64_t calls, largest_result;
	uint64_t received; /* by any site on the connection of `first`, if that is its first read */
	struct site_call first, later;
	/* The first call on each further file of the program's. It is numbered within that file. */
	VEC(struct site_call) other_files;
	bool has_more_files; /* than MAX_SITE_FILES */
	/* The first call to each service but that of `first`. It is numbered within the site. */
	VEC(struct site_call) other_services;
	/* The calls that were passed over. The runtime's are part of `calls`; the others are not.
	 */
	uint64_t runtime_calls, filtered_calls;
	bool in_launcher;
	char *omitted; /* why a plan would have no trial here; set only by `sysfault profile` */
};

struct profile {
	VEC(struct site) sites; /* in the order in which they were first reached */
	struct map by_identity; /* each site's index, plus one */
	uint64_t *counts;     /* of each call, in the order of syscall_at; the highest of any run */
	uint64_t duration_ns; /* of the slowest run */
};

/* NULL if there is none. Adding a site moves the others. */
struct site *profile_find(const struct profile *profile, const struct syscall *call, uint64_t id,
			  enum sf_fd_kind fd_kind);
struct site *profile_add(struct profile *profile, const struct syscall *call, uint64_t id,
			 enum sf_fd_kind fd_kind);
/* Whether the same stack also makes the call on another kind of descriptor. */
bool site_needs_fd_filter(const struct profile *profile, const struct site *site);

/* The site's first call to a service; or NULL. */
const struct site_call *site_call_to(const struct site *site, const char *service);

/* The count of a call. It starts at 0. */
uint64_t *profile_count(struct profile *profile, const struct syscall *call);

/* Adds one run: its new sites, which are moved out of it, and new layouts of known sites. */
void profile_merge(struct profile *profile, struct profile *run, size_t workload);
/* Marks the sites of these scripts, and of all that they started but the runtime itself. */
void profile_mark_launchers(struct profile *profile, const struct strings *launchers);
void site_call_free(struct site_call *call);
void profile_free(struct profile *profile);
