/* Validates the endpoint's replies. */
#pragma once

#include "endpoint.h"
#include "task.h"

/* `body` is that of a 2xx reply to a chat completion request. */
void reply_judge(const char *body, const struct task *task, uint64_t max_values,
		 const struct endpoint *endpoint, struct outcome *out);
