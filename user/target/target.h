/* A target: a program, how to start it, its workload and its checks. See docs/targets.md. */
#pragma once

#include "target/config.h"
#include "target/image.h"
#include "target/service.h"

#define TARGET_FORMAT "sysfault-target"
#define TARGET_VERSION 1

struct workload {
	const char *name;
	struct steps steps;
};

struct target {
	/* With its directories made absolute, so that it can be stored. */
	struct json_object *document;
	const char *name;
	struct target_image image;
	const char *root;      /* an unpacked image, or NULL */
	const char *directory; /* the working directory */
	const char *user;      /* the user that its programs run as, if sysfault is root; or NULL */
	const char *input;     /* a file for standard input, or NULL */
	struct strings writable, ignore, logs, environment;
	struct strings
		keep; /* globs of the files that each trial saves, and that count as ignored */
	struct target_files files;
	struct strings argv;
	uint64_t status; /* the exit status that means success */

	uint64_t port, grace_ns;
	struct steps prepare, setup, ready, checks, stop, after_restart;
	struct steps data_check; /* must also print what they print before or after a clean run */
	bool durable;		 /* what it reports as done must survive a power cut */
	VEC(struct workload) workloads; /* never empty */
	struct target_config config;
	struct services services;
};

/* A target with readiness checks is a server; any other target runs to completion. */
static inline bool target_is_server(const struct target *target)
{
	return target->ready.list.count > 0;
}

/* Whether a command that ends like this has reported success. */
bool target_succeeded(const struct target *target, int wait_status);

/* How messages name a file of the sandbox. The result points into `path`, or is a constant. */
const char *display_path(const struct target *target, const char *path);

/* The index of the workload that configuration trials run. */
size_t target_config_workload(const struct target *target);

/*
 * Takes ownership of the document. `out` starts zeroed, and needs target_free even after a failure.
 */
int target_from_json(struct json_object *document, struct target *out, struct error *err);
void target_free(struct target *target);
