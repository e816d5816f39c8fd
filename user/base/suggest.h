/* Finds the known name that a mistyped one most likely stands for. */
#pragma once

#include "base/error.h"

struct suggestion {
	const char *typed;
	const char *best; /* NULL until a close name is offered */
	size_t distance;
};

/* `name` must outlive the suggestion. */
void suggestion_offer(struct suggestion *suggestion, const char *name);
/* Makes the hint "did you mean ...?", or `otherwise` if no name is near. Returns -1. */
int suggestion_hint(const struct suggestion *suggestion, const char *otherwise, struct error *err);
