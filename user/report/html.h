/*
 * The HTML report: one self-contained file. Findings and coverage are plain HTML, since viewers of
 * CI artifacts often block scripts. The script in html/ draws the plots and the table.
 */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int html_report_write(struct inputs *inputs, FILE *out, struct error *err);
