/*
 * Sends an http step to the right port. If the target names none, a worker's first run searches the
 * server's ports, and its later runs follow the port_map that the search has made.
 */
#pragma once

#include "run/exchange.h"

int attempt_http(struct exchange *exchange, struct error *err);
