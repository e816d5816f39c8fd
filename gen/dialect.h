/*
 * Where servers differ in the requests that they take. A request starts in the form that no server
 * ignores in silence, and changes when the server rejects that form.
 */
#pragma once

#include "errorload/gen_job.h"

struct dialect {
	/*
	 * Ollama ignores max_completion_tokens. OpenAI's reasoning models reject max_tokens, and
	 * its other models reject the two together.
	 */
	bool takes_max_tokens;
	/* `minimum` and `maxItems`, which Azure rejects in a strict schema. */
	bool takes_limits;
};

struct dialect dialect_first(const struct gen_job *job);
/*
 * Changes `current` if `problem` is the server's rejection of something in the dialect `sent`.
 * Returns whether the request is then worth sending again.
 */
bool dialect_adapt(struct dialect *current, struct dialect sent, const char *problem);
