/* --sample, for a plan of misconf/plan.h. */
#pragma once

#include "base/json_write.h"

/* Keeps `count` of the plan's trials, drawn at random. */
void mutants_sample(struct json_object *plan, uint64_t count, uint64_t seed);
