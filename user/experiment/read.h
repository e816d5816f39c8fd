/* Reads an experiment's file, and checks all that can be checked without its targets. */
#pragma once

#include "experiment/experiment.h"

/* `out` starts zeroed, and needs experiment_free even after a failure. */
int experiment_read(const char *path, struct experiment *out, struct error *err);
/* The second half of that: fills in the rest from `out->document`. */
int experiment_decode(struct experiment *out, struct error *err);
