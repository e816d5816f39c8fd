/* Parses the "env" of a target or a service. */
#pragma once

#include "base/json_read.h"

/* Adds NAME=VALUE for each member of the object, which may be absent. */
int environment_read(struct json_cursor object, struct strings *out, struct error *err);
