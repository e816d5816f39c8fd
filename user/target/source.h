/* Where targets come from: a command line, a file, or those that are built in. */
#pragma once

#include "target/target.h"

struct target_source {
	const char *name; /* of a built-in target or a file; or NULL, with `argv` */
	struct strings argv;
	/* These add to the target. */
	const char *input;
	uint64_t status;
	struct strings writable, ignore;
	bool skip_install_check; /* its programs need not be installed */
};

/* Also checks that the programs it needs are installed. `out` as in target_from_json. */
int target_load(const struct target_source *source, struct target *out, struct error *err);
void target_source_free(struct target_source *source);
void target_list_built_in(struct strings *names);
/* Servers lie in sbin folders, which an ordinary user's PATH lacks. */
void target_extend_path(void);
