/* The result of `sysfault recheck`, for a terminal and as JSON. */
#pragma once

#include "model/recheck.h"

#include <stdio.h>

void recheck_write_text(FILE *out, const struct recheck *recheck);
/* See schemas/recheck.schema.json. */
void recheck_write_json(FILE *out, const struct recheck *recheck);
