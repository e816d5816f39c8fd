/* Reads one HTTP reply from bytes that arrive in pieces. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

#include <http_parser.h>

#define HTTP_FIRST_ERROR 400

enum http_progress {
	HTTP_REPLY_PARTIAL,
	HTTP_REPLY_WHOLE,
	HTTP_REPLY_MALFORMED,
};

struct reply_header {
	struct text name, value;
};

struct http_reply {
	unsigned status; /* 0 until the head of the final reply is whole */
	VEC(struct reply_header) headers;
	struct text body; /* without the framing of chunks */
	bool keep_alive;

	struct http_parser parser;
	bool to_head, in_name, is_whole;
};

/* A reply to HEAD has no body, whatever its headers say. */
void http_reply_start(struct http_reply *reply, bool to_head);
/* Interim replies (1xx) are skipped. */
enum http_progress http_reply_feed(struct http_reply *reply, const char *bytes, size_t length);
/* The server has closed the connection. Returns whether that is how this reply ends. */
bool http_reply_end(struct http_reply *reply);
/* Why it is malformed. */
const char *http_reply_problem(const struct http_reply *reply);
/* The reason phrase that the standard gives its status, or "". */
const char *http_reply_reason(const struct http_reply *reply);
/* The first header of that name, or NULL. */
const struct text *http_reply_header(const struct http_reply *reply, const char *name);
void http_reply_free(struct http_reply *reply);
