/* The request that asks a model for one call's values. */
#pragma once

#include "dialect.h"
#include "errorload/gen_job.h"
#include "task.h"

/* The part of a page that is sent. */
char *prompt_excerpt(const struct gen_job *job, const char *page);
/* The body of a chat completion request. */
char *prompt_request(const struct gen_job *job, const struct task *task, const char *page,
		     struct dialect dialect);
/* A request for one token, whose prompt is that of prompt_request and `padding` tokens more. */
char *prompt_padded_request(const struct gen_job *job, const struct task *task, const char *page,
			    uint64_t padding);
/* The words of the prompt. It has at least as many tokens. */
size_t prompt_words(const struct gen_job *job, const struct task *task, const char *page);
