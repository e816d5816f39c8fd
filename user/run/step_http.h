/* Sends the request of an http step, and classifies the reply. */
#pragma once

#include "run/exchange.h"

int attempt_http(struct exchange *exchange, struct error *err);
