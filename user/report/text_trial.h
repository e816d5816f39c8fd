/* One finding, or one replayed trial, for a terminal. */
#pragma once

#include "report/summary.h"

#include <stdio.h>

/* The lines below a finding's sentence, as a new string. */
char *text_report_details(const struct summary_finding *finding);
/* `stored_verdict` is the verdict that the campaign gave the trial. */
void text_report_replay(FILE *out, const char *target_name, const struct trial_result *result,
			enum verdict stored_verdict);
