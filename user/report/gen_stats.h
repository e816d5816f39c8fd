/* How valid a model's errorloads were and what they cost, from the record of `sysfault gen`. */
#pragma once

#include "base/json_write.h"

/* In USD for a million tokens; negative if not given. */
struct prices {
	double in, out;
};

#define NO_PRICES ((struct prices){ -1, -1 })

/* Appends to `tallies` an object for each model and mode in the directory's record. */
int generation_read(const char *directory, struct prices prices, struct json_object *tallies,
		    struct strings *warnings, struct error *err);
