/* The details of one finding on the page. */
#pragma once

#include "report/summary.h"

#include <stdio.h>

void html_card(FILE *out, const struct summary_finding *finding);
