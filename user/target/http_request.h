/* The request of an http step, and the statuses with which it passes. */
#pragma once

#include "base/json_read.h"
#include "target/template.h"

struct http_header {
	const char *name, *value;
};

struct status_range {
	unsigned low, high;
};

/* The strings that are const belong to the target's document. */
struct http_request {
	char *method;
	const char *path;
	VEC(struct http_header) headers;
	char *body;		  /* NULL for none */
	const char *content_type; /* the user's, or else the one that the body's form implies */
	VEC(struct status_range) statuses;
};

/* Reads the keys http, headers, body and status of a step. `out` starts zeroed. */
int http_request_read(struct json_cursor step, struct http_request *out, struct error *err);
void http_request_free(struct http_request *request);

/* Whether its method is one that changes nothing. */
bool http_request_is_safe(const struct http_request *request);
bool http_request_accepts(const struct http_request *request, unsigned status);
/* Such as "GET /orders/7". */
char *http_request_label(const struct http_request *request, const struct bindings *bindings);
/* The bytes to send. `host` is for the Host header. */
void http_request_write(const struct http_request *request, const struct bindings *bindings,
			const char *host, bool keep_alive, struct text *out);
/* A command that sends the first repetition of the request. */
char *http_request_curl(const struct http_request *request, const char *host);
