/* The part of the page's coverage that lists what was not tried, and why. */
#pragma once

#include "report/summary.h"

#include <stdio.h>

/* `campaigns` share the page's room. */
void html_untried(FILE *out, const struct summary *summary, size_t campaigns);
