/* Asks a running server what it has made of an option. */
#pragma once

#include "run/step.h"

/* If it answers, `details` gets "read_back": what each group of each step's pattern matched. */
int read_back(struct client *client, const char *option, struct json_object *details,
	      struct error *err);
