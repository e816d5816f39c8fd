/* Lines and labelled rows of the text reports. Control characters in them are escaped. */
#pragma once

#include "model/backtrace.h"

#include <stdio.h>

#define LABEL_WIDTH 11

void print_line(FILE *out, const char *format, ...) PRINTF(2);
/* Adds nothing if `value` is NULL or empty. */
void text_row(struct text *out, const char *label, const char *value);
void text_stack(struct text *out, const char *label, const struct backtrace *stack);
