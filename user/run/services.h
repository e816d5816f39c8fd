/* In the init of a run: has the target's services started, and shows their files in its sandbox. */
#pragma once

#include "run/state.h"

/* In an image's sandbox, where a program expects to find a service by name, as under Compose. */
int services_add_host_names(const struct services *services, struct error *err);

/*
 * The first two go around the target's "prepare". In a worker's first run, they make the files from
 * which each service starts in all runs. The time that the three take does not count for the run.
 */
int services_set_up(struct run *run, struct error *err);
int services_save(struct run *run, struct error *err);
int services_start(struct run *run, struct error *err);
