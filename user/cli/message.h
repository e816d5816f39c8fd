/* Messages on standard error. Control characters are escaped. */
#pragma once

#include "base/error.h"

void message(const char *format, ...) PRINTF(1);
void message_error(const struct error *err);
/* Flushes standard output. Returns `status`, or EXIT_SYSFAULT if some of the output was lost. */
int message_finish(int status);
