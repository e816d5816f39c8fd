#include "dialect.h"

#include "base/text.h"

/* Only a small model needs the limits, and it needs --max-values too. */
struct dialect dialect_first(const struct gen_job *job)
{
	return (struct dialect){ .takes_max_tokens = strcmp(job->model, GEN_DEFAULT_MODEL) != 0,
				 .takes_limits = job->max_values > 0 };
}

bool dialect_adapt(struct dialect *current, struct dialect sent, const char *problem)
{
	if (!after_prefix(problem, "HTTP 400"))
		return false;
	if (sent.takes_max_tokens && strstr(problem, "max_completion_tokens")) {
		current->takes_max_tokens = false;
		return true;
	}
	if (sent.takes_limits && (strstr(problem, "maxItems") || strstr(problem, "minimum"))) {
		current->takes_limits = false;
		return true;
	}
	return false;
}
