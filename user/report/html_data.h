/* All trials as JSON for html/data.js: rows of numbers, and each distinct text once. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int html_data(FILE *out, const struct inputs *inputs, struct error *err);
