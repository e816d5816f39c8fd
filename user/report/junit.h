/* JUnit XML: a suite for each campaign, in which each new finding is a test that failed. */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int junit_report_write(struct inputs *inputs, FILE *out, struct error *err);
