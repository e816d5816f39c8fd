/*
 * The tasks that a worker process carries out. Each is a JSON object with a "task", and so is its
 * result:
 *
 *   profile  workload  ->  profile, ns (that it took)
 *   job      trials    ->  results (one for each trial that was run), or left_out
 *   confirm  spec      ->  results (one, with evidence if it is a finding)
 *   replay   spec      ->  results (one)
 */
#pragma once

#include "campaign/runner.h"

int worker_do(struct runner *runner, struct json_object *task, struct json_object *result,
	      struct error *err);
