/* The arguments and the result of a call, in strace's notation. */
#pragma once

#include "base/text.h"
#include "model/event.h"
#include "strace/style.h"

/* "read(3, ": the name, and the arguments before the first that the call fills in. */
void log_call_entry(struct text *out, const struct log_style *style, const struct event *call);
/* The other arguments, and ")". */
void log_call_exit(struct text *out, const struct log_style *style, const struct event *call);
/* "= -1 EIO (Input/output error) (INJECTED)" */
void log_call_result(struct text *out, const struct log_style *style, const struct event *call);
