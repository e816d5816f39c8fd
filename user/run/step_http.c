#include "run/step_http.h"

#include "base/file.h"

/* A reply that the client can tell is broken is a failure, and no wrong result. */
static enum reply read_reply(struct exchange *exchange, int fd, struct http_reply *reply,
			     struct text *start)
{
	for (size_t total = 0; total <= MAX_REPLY;) {
		AUTO(text_free) struct text piece = { 0 };
		enum reply outcome = exchange_receive(exchange, fd, total, &piece);

		if (outcome != REPLY_OK)
			return outcome;
		if (!piece.length)
			return http_reply_end(reply) ? REPLY_OK : REPLY_RESET;
		if (!total)
			text_append(start, piece.bytes, piece.length);
		total += piece.length;

		enum http_progress progress = http_reply_feed(reply, piece.bytes, piece.length);

		if (progress != HTTP_REPLY_PARTIAL)
			return progress == HTTP_REPLY_WHOLE ? REPLY_OK : REPLY_ERROR;
	}
	return REPLY_WRONG;
}

static void describe_broken(const struct exchange *exchange, const struct http_reply *reply,
			    const struct text *start)
{
	enum reply outcome = exchange->answer->reply;
	AUTO_FREE char *how = NULL;

	if (outcome == REPLY_ERROR)
		how = xformat("got a reply that is not valid HTTP (%s)", http_reply_problem(reply));
	else if (outcome == REPLY_WRONG)
		how = xformat("got a reply of more than %zu MiB", MAX_REPLY >> 20);
	else if (reply->status)
		how = xformat("%s after %zu byte%s of the body of a %u reply",
			      outcome == REPLY_RESET ? "lost its connection" : "got no more",
			      reply->body.length, plural(reply->body.length), reply->status);
	exchange_describe(exchange, how,
			  reply->status && outcome != REPLY_ERROR ? &reply->body : start);
}

static void judge_whole(struct exchange *exchange, const struct http_reply *reply)
{
	struct answer *answer = exchange->answer;
	const char *reason = http_reply_reason(reply);
	AUTO_FREE char *how = NULL;

	answer->status = reply->status;
	text_append(&exchange->client->last_reply, text_string(&reply->body), reply->body.length);
	if (!http_request_accepts(&exchange->step->http, reply->status)) {
		answer->reply = reply->status >= HTTP_FIRST_ERROR ? REPLY_ERROR : REPLY_WRONG;
		how = xformat("%s %u%s%s",
			      answer->reply == REPLY_ERROR ? "failed with" : "got the wrong status",
			      reply->status, *reason ? " " : "", reason);
	} else {
		answer->reply = exchange_search(exchange, &reply->body);
	}
	if (answer->reply == REPLY_OK)
		answer->reply = exchange_capture(exchange, &reply->body, reply);
	if (answer->reply == REPLY_WRONG && !how && !reply->body.length)
		how = xformat("got a %u reply with an empty body", reply->status);
	exchange_describe(exchange, how, &reply->body);
}

/* Returns whether the connection can take another request. */
static bool converse(struct exchange *exchange, int fd, const union socket_address *server)
{
	const struct step *step = exchange->step;
	struct answer *answer = exchange->answer;
	AUTO_FREE char *host = address_text(server);
	AUTO(text_free) struct text request = { 0 };
	AUTO(text_free) struct text start = { 0 };
	AUTO(http_reply_free) struct http_reply reply;

	http_reply_start(&reply, strcmp(step->http.method, "HEAD") == 0);
	http_request_write(&step->http, &exchange->bindings, host, !step->fresh, &request);
	/* A server may answer, and close, before it has read the whole request. */
	if (answer->reply == REPLY_OK)
		answer->reply = exchange_send(exchange, fd, &request) == REPLY_NONE
					? REPLY_NONE
					: read_reply(exchange, fd, &reply, &start);
	if (answer->reply == REPLY_OK)
		judge_whole(exchange, &reply);
	else
		describe_broken(exchange, &reply, &start);
	return reply.is_whole && reply.keep_alive;
}

int http_attempt_at(struct exchange *exchange, const union socket_address *server,
		    struct error *err)
{
	struct client *client = exchange->client;
	AUTO_FD int own = -1;
	int *fd = exchange->step->fresh ? &own : &client->conn_fd;
	union socket_address peer = *server;

	*exchange->answer = (struct answer){ .reply = REPLY_OK };
	exchange->missing = NULL;
	text_consume(&client->last_reply, client->last_reply.length);
	/* A server may close an idle connection at any time. */
	if (*fd >= 0 && (poll(&(struct pollfd){ .fd = *fd, .events = POLLIN }, 1, 0) > 0 ||
			 getpeername(*fd, &peer.any, &(socklen_t){ sizeof(peer) }) < 0 ||
			 address_port(&peer) != address_port(server))) {
		client_disconnect(client);
		peer = *server;
	}
	if (*fd < 0 && exchange_connect(exchange, server, fd, err) < 0)
		return -1;
	if (!converse(exchange, *fd, &peer) && fd != &own)
		client_disconnect(client);
	return 0;
}
