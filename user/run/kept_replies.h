/* Keeps the replies to steps with "golden", which the worker compares with the golden runs'. */
#pragma once

#include "run/state.h"

/* In the init. Only the first reply of each occasion is kept. */
int kept_replies_add(struct run *run, struct kept_reply reply, const struct text *body,
		     struct error *err);
/* The file in the scratch directory that has the body of that reply. */
char *kept_reply_file(size_t index);
