/* Runs one step against a server, and classifies the reply. */
#pragma once

#include "run/client.h"

/* `number` replaces {i}. Fails only if the step itself cannot be run. */
int client_attempt(struct client *client, const struct step *step, uint64_t number,
		   struct deadlines deadlines, struct answer *out, struct error *err);
