/* A worker's sandbox. The runner starts an init in it for each run, and collects the result. */
#pragma once

#include "run/port_search.h"
#include "run/service_keeper.h"

struct runner {
	const struct run_env *env;
	struct strings writable; /* the target's directories, and those of its build tool */
	struct sandbox sandbox;
	struct service_keepers keepers;
	struct known_ports ports;
	struct run_resources resources;
};

/* Moves the calling process into new namespaces for good; see sandbox_open. */
int runner_open(struct runner *runner, const struct run_env *env, size_t slot, struct error *err);
void runner_close(struct runner *runner);

/* `out` starts zeroed, and needs freeing even after a failure. */
int runner_run(struct runner *runner, const struct run_spec *spec, struct run_result *out,
	       struct error *err);
