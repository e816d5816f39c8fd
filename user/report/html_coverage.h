/* The page's account of what was tried, and of what was not. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

void html_coverage(FILE *out, const struct inputs *inputs);
