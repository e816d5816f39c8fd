/* Where requests go, from the environment; and keeping the key out of everything else. */
#pragma once

#include "base/error.h"

struct endpoint {
	char *url;   /* of chat completions */
	char *shown; /* without password and query */
	char *key;   /* or NULL */
};

int endpoint_from_environment(struct endpoint *out, struct error *err);
void endpoint_free(struct endpoint *endpoint);
/* A server's words, fit to show and to store: one short line, without the key. */
char *endpoint_quote(const struct endpoint *endpoint, const char *text);
