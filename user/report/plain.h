/* Reports for a terminal. Whatever came from the target has its control characters escaped. */
#pragma once

#include "base/json_read.h"

#include <stdio.h>

/* Of summary_make's document. */
void plain_report(FILE *out, struct json_object *summary);
/* Of campaign_replay's result. */
void plain_replay(FILE *out, struct json_object *result);
