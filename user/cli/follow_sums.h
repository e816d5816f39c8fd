/* Adds up the summary lines of several instances, as --events and trace --json write them. */
#pragma once

#include "base/json_write.h"

/* `*sums` starts as NULL. */
void follow_sums_add(struct json_object **sums, struct json_object *summary);
/* For a trace, whose rates are then those of the whole time. */
void follow_sums_set_time(struct json_object *sums, double seconds);
