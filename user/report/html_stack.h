/* Stacks and source lines on the page. */
#pragma once

#include "model/trial_result.h"

#include <stdio.h>

/* Each writes nothing if there is nothing to show. `title` may be NULL. */
void html_stack(FILE *out, const char *title, const struct backtrace *stack);
void html_excerpt(FILE *out, const struct trial_result *result);
