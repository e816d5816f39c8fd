/* The run in which a worker finds the ports of a server whose target names none. */
#pragma once

#include "run/spec.h"

/* What a worker knows of the ports. Zeroed at first. */
struct known_ports {
	struct map by_workload; /* a struct port_map for each workload's index, plus one */
	struct error failure; /* why there is none, since finding that out again would take long */
};

/* The run that searches, in place of `spec`. `none` must outlive it. */
struct run_spec port_search_spec(const struct run_spec *spec, struct fault_set *none);
/* NULL until a search has found some. */
const struct port_map *known_ports_of(const struct known_ports *known, size_t workload);
/* Takes the map of a run that has searched. */
void known_ports_add(struct known_ports *known, size_t workload, struct run_result *run);
/* Of a run that has searched: fails, now and later, if the server ran but had no port for HTTP. */
int known_ports_check(struct known_ports *known, const struct target *target,
		      const struct run_result *run, struct error *err);
void known_ports_free(struct known_ports *known);
