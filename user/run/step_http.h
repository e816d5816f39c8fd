/* Sends the request of an http step, and classifies the reply. */
#pragma once

#include "run/exchange.h"

/* Replaces the answer, so it can be called for one address after another. */
int http_attempt_at(struct exchange *exchange, const union socket_address *server,
		    struct error *err);
