/* Loads a target from a command line, from a file, or from the built-in targets. */
#pragma once

#include "target/http_options.h"

struct target_source {
	const char *name; /* of a built-in target or a file; or NULL, with `argv` */
	struct strings argv;
	const char *image, *image_id; /* in place of the target's */
	struct http_options http;     /* for a command */
	/* These add to the target. */
	const char *input;
	uint64_t status;
	struct strings writable, ignore, keep, data_checks;
	bool durable;
	bool skip_install_check; /* its programs need not be installed */
	image_log *log;
};

/* Also checks that the programs the target needs are installed. `out` is as in target_from_json. */
int target_load(const struct target_source *source, struct target *out, struct error *err);
void target_source_free(struct target_source *source);
void target_list_built_in(struct strings *names);
/*
 * Adds the sbin directories to PATH: servers are installed there, and an ordinary user's PATH lacks
 * them.
 */
void target_extend_path(void);
