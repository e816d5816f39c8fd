/* What the page shows of one finding once it is opened. */
#pragma once

#include "base/json_read.h"

#include <stdio.h>

void html_card(FILE *out, struct json_object *finding);
