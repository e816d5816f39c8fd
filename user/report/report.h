/* Renders a campaign's folder. It reads only the store. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct report_format;

const struct report_format *report_format_named(const char *name, struct error *err);
/* `findings`, which may be NULL, gets how many there are. */
int report_write(const char *folder, const struct report_format *format, FILE *out,
		 size_t *findings, struct error *err);
