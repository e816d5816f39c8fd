/* A worker's tasks in a configuration campaign. worker.h describes them. */
#pragma once

#include "campaign/runner.h"

/*
 * Each result also has "reaction", to be stored with the spec, and "confirmed" if the trial was
 * run a second time already. One more task, "self-check", gives a golden run's "steps".
 */
int mutant_task(struct runner *runner, struct json_object *task, struct json_object *result,
		struct error *err);
