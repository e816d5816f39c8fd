#include "run/http_reply.h"

#include <strings.h>

/* What on_headers_complete may return. */
#define WITH_BODY 0
#define WITHOUT_BODY 1

static void drop_headers(struct http_reply *reply)
{
	VEC_EACH(header, &reply->headers) {
		text_free(&header->name);
		text_free(&header->value);
	}
	VEC_FREE(&reply->headers);
}

static int on_name(struct http_parser *parser, const char *bytes, size_t length)
{
	struct http_reply *reply = parser->data;

	if (!reply->in_name)
		(void)VEC_ADD(&reply->headers);
	reply->in_name = true;
	text_append(&reply->headers.items[reply->headers.count - 1].name, bytes, length);
	return 0;
}

static int on_value(struct http_parser *parser, const char *bytes, size_t length)
{
	struct http_reply *reply = parser->data;

	reply->in_name = false;
	text_append(&reply->headers.items[reply->headers.count - 1].value, bytes, length);
	return 0;
}

static int on_head(struct http_parser *parser)
{
	struct http_reply *reply = parser->data;
	unsigned status = parser->status_code;

	reply->in_name = false;
	if (status / 100 != 1 || status == HTTP_STATUS_SWITCHING_PROTOCOLS)
		reply->status = status;
	return reply->to_head || status / 100 == 1 || status == HTTP_STATUS_NO_CONTENT ||
			       status == HTTP_STATUS_NOT_MODIFIED
		       ? WITHOUT_BODY
		       : WITH_BODY;
}

static int on_body(struct http_parser *parser, const char *bytes, size_t length)
{
	struct http_reply *reply = parser->data;

	text_append(&reply->body, bytes, length);
	return 0;
}

/* The parser stops at the end of each reply, since it would refuse more after "HTTP/1.0 100". */
static int on_end(struct http_parser *parser)
{
	struct http_reply *reply = parser->data;

	reply->is_whole = parser->status_code / 100 != 1 || reply->status;
	reply->keep_alive = http_should_keep_alive(parser) && !parser->upgrade;
	http_parser_pause(parser, true);
	return 0;
}

static size_t parse(struct http_reply *reply, const char *bytes, size_t length)
{
	static const struct http_parser_settings callbacks = {
		.on_header_field = on_name,
		.on_header_value = on_value,
		.on_headers_complete = on_head,
		.on_body = on_body,
		.on_message_complete = on_end,
	};

	reply->parser.data = reply;
	return http_parser_execute(&reply->parser, &callbacks, bytes, length);
}

void http_reply_start(struct http_reply *reply, bool to_head)
{
	*reply = (struct http_reply){ .to_head = to_head };
	http_parser_init(&reply->parser, HTTP_RESPONSE);
}

enum http_progress http_reply_feed(struct http_reply *reply, const char *bytes, size_t length)
{
	while (length) {
		size_t used = parse(reply, bytes, length);

		if (reply->is_whole) {
			/* What follows would be taken for the next reply. */
			reply->keep_alive &= used == length;
			return HTTP_REPLY_WHOLE;
		}
		if (HTTP_PARSER_ERRNO(&reply->parser) != HPE_PAUSED)
			return HTTP_PARSER_ERRNO(&reply->parser) ? HTTP_REPLY_MALFORMED
								 : HTTP_REPLY_PARTIAL;
		drop_headers(reply);
		http_parser_init(&reply->parser, HTTP_RESPONSE);
		bytes += used;
		length -= used;
	}
	return HTTP_REPLY_PARTIAL;
}

bool http_reply_end(struct http_reply *reply)
{
	parse(reply, NULL, 0);
	return reply->is_whole;
}

const char *http_reply_problem(const struct http_reply *reply)
{
	return http_errno_description(HTTP_PARSER_ERRNO(&reply->parser));
}

const char *http_reply_reason(const struct http_reply *reply)
{
	const char *reason = http_status_str(reply->status);

	return *reason == '<' ? "" : reason;
}

const struct text *http_reply_header(const struct http_reply *reply, const char *name)
{
	VEC_EACH(header, &reply->headers)
		if (strcasecmp(text_string(&header->name), name) == 0)
			return &header->value;
	return NULL;
}

void http_reply_free(struct http_reply *reply)
{
	drop_headers(reply);
	text_free(&reply->body);
}
