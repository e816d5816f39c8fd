/* The system call behind a failure: the message that the target should have given. */
#pragma once

#include "model/event.h"

/* Such as `openat("/no/such") = ENOENT`; NULL for a success or a routine error. */
char *failed_call_text(const struct event *event);
/* The likeliest cause among the `failures` that are not `usual`; or NULL. `value` is the mutant's.
 */
const char *failed_call_pick(const struct strings *failures, const struct strings *usual,
			     const char *value);
