/*
 * The HTML report: one file that asks for nothing else. Findings and coverage are plain HTML, since
 * viewers of CI artifacts often block scripts. The script in page/ draws the plots and the table.
 */
#pragma once

#include "report/inputs.h"

#include <stdio.h>

int html_write(struct inputs *inputs, FILE *out, struct error *err);

/* Its parts. */
void html_findings(FILE *out, const struct inputs *inputs);
void html_coverage(FILE *out, const struct inputs *inputs);
/* What the script reads; see page/data.js. */
int html_data(FILE *out, const struct inputs *inputs, struct error *err);
