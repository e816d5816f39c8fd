/* The request that asks a model for one call's values. */
#pragma once

#include "errorload/gen_job.h"
#include "task.h"

/* The part of a page that is sent. */
char *prompt_excerpt(const struct gen_job *job, const char *page);
/* The body of a chat completion request. */
char *prompt_request(const struct gen_job *job, const struct task *task, const char *page);
