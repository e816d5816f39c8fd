/* Reads one item of an experiment's "probes". */
#pragma once

#include "experiment/experiment.h"

/* Adds its name to `names`. */
int read_probe(struct json_cursor cursor, struct strings *names, struct experiment_probe *out,
	       struct error *err);
