/* The system call behind a failure: the message that the target should have given. */
#pragma once

#include "model/event.h"

/* Such as `openat("/no/such") = ENOENT`; or NULL if the call went well, or fails all the time. */
char *failed_call_text(const struct event *event);
/* The likeliest cause among those texts that are not `usual`; or NULL. `value` is the wrong one. */
const char *failed_call_pick(const struct strings *failures, const struct strings *usual,
			     const char *value);
