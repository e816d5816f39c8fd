/* Reads the endpoint from the environment, and keeps its key out of all output. */
#pragma once

#include "base/error.h"

struct endpoint {
	char *url;   /* of chat completions */
	char *shown; /* without password and query */
	char *key;   /* or NULL */
};

int endpoint_from_environment(struct endpoint *out, struct error *err);
void endpoint_free(struct endpoint *endpoint);
/* Text from the server, made safe to show and to store: one short line, without the key. */
char *endpoint_quote(const struct endpoint *endpoint, const char *text);
