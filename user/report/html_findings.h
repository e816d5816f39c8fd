/* The page's list of findings. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

void html_findings(FILE *out, const struct inputs *inputs);
