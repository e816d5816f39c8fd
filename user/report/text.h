/* Reports for a terminal. Whatever came from the target has its control characters escaped. */
#pragma once

#include "base/json_read.h"

#include <stdio.h>

struct inputs;

int text_report_write(struct inputs *inputs, FILE *out, struct error *err);
/* The lines that stand under a finding's sentence, as a new string. */
char *text_report_details(struct json_object *finding);
/* Of campaign_replay's result. */
void text_report_replay(FILE *out, struct json_object *result);
