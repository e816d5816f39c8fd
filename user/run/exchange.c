#include "run/exchange.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "base/quote.h"
#include "run/condition_wait.h"
#include "run/hang.h"
#include "run/injection.h"
#include "run/wait.h"

#include <netinet/tcp.h>
#include <sys/param.h>

#define SHOWN_BYTES 120

void exchange_free(struct exchange *exchange)
{
	VEC_FREE(&exchange->bindings.captured);
	free(exchange->expect);
	free(exchange->error);
	free(exchange->label);
}

bool exchange_wait(struct exchange *exchange, struct pollfd *watch)
{
	struct run *run = exchange->client->run;
	struct deadlines *deadlines = &exchange->deadlines;
	uint64_t now = clock_now();
	bool is_deadlocked = run_is_deadlocked(run, exchange->waiting_since);

	if (run->armed && (now >= deadlines->disarm || is_deadlocked) && run_fired(run) &&
	    !prolong_silence(run, exchange->waiting_since, deadlines)) {
		check_spinning_and_disarm(run);
		deadlines->timeout =
			MAX(deadlines->timeout, clock_now() + run->spec->timeouts.request_ns);
	}
	if (now >= deadlines->timeout || run->aborted || is_deadlocked)
		return false;
	run_wait(run, watch,
		 now < deadlines->disarm ? MIN(deadlines->disarm, deadlines->timeout)
					 : deadlines->timeout);
	return true;
}

static bool await_socket(struct exchange *exchange, int fd, short events)
{
	struct pollfd watch = { .fd = fd, .events = events };

	exchange->waiting_since = clock_now();
	while (!watch.revents)
		if (!exchange_wait(exchange, &watch))
			return poll(&watch, 1, 0) > 0;
	return true;
}

static enum reply connect_to(struct exchange *exchange, int fd, const union socket_address *server)
{
	union socket_address end = { 0 };
	socklen_t size = sizeof(end);

	if (connect(fd, &server->any, sizeof(*server)) < 0 && errno != EINPROGRESS)
		return REPLY_REFUSED;
	if (!await_socket(exchange, fd, POLLOUT))
		return REPLY_NONE;
	/* With no listener, a socket that gets the very port that it calls connects to itself. */
	getsockname(fd, &end.any, &size);
	if (address_port(&end) == address_port(server) || getpeername(fd, &end.any, &size) < 0)
		return REPLY_REFUSED;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return REPLY_OK;
}

int exchange_connect(struct exchange *exchange, const union socket_address *server, int *fd,
		     struct error *err)
{
	*fd = socket(server->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (*fd < 0)
		return error_sys(err, "cannot make a socket for the workload");
	exchange->answer->reply = connect_to(exchange, *fd, server);
	return 0;
}

enum reply exchange_send(struct exchange *exchange, int fd, const struct text *request)
{
	for (size_t done = 0; done < request->length;) {
		ssize_t sent =
			send(fd, request->bytes + done, request->length - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			return REPLY_RESET;
		if (sent < 0 && !await_socket(exchange, fd, POLLOUT))
			return REPLY_NONE;
		done += MAX(sent, 0);
	}
	return REPLY_OK;
}

enum reply exchange_receive(struct exchange *exchange, int fd, bool is_continued, struct text *out)
{
	char buffer[65536];
	ssize_t got = -1;

	/* Or a server that answers in two writes waits 40 ms for our acknowledgement. */
	if (is_continued)
		setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	while (got < 0) {
		if (!await_socket(exchange, fd, POLLIN))
			return REPLY_NONE;
		got = recv(fd, buffer, sizeof(buffer), 0);
		if (got < 0 && errno != EAGAIN)
			return REPLY_RESET;
	}
	text_append(out, buffer, got);
	return REPLY_OK;
}

enum reply exchange_search(const struct exchange *exchange, const struct text *output)
{
	const char *bytes = text_string(output);

	if (exchange->error && pattern_occurs(exchange->error, bytes, output->length))
		return REPLY_ERROR;
	return !exchange->expect || pattern_occurs(exchange->expect, bytes, output->length)
		       ? REPLY_OK
		       : REPLY_WRONG;
}

enum reply exchange_capture(struct exchange *exchange, const struct text *reply,
			    const struct http_reply *http)
{
	struct client *client = exchange->client;
	const struct capture_source source = { exchange->expect, text_string(reply), reply->length,
					       http, client->run->request };

	exchange->missing = captured_take(&client->captured, exchange->step,
					  exchange->bindings.number, &source);
	return exchange->missing ? REPLY_WRONG : REPLY_OK;
}

void exchange_describe(const struct exchange *exchange, const char *how,
		       const struct text *received)
{
	static const char *const phrases[REPLY_COUNT] = {
		[REPLY_ERROR] = "failed",
		[REPLY_RESET] = "lost its connection",
		[REPLY_REFUSED] = "was refused",
		[REPLY_NONE] = "got no answer",
		[REPLY_WRONG] = "got a wrong reply",
	};
	struct answer *answer = exchange->answer;

	if (answer->reply == REPLY_OK)
		return;
	AUTO_FREE char *source = quote_string(exchange->missing ? exchange->missing->source : "");
	AUTO_FREE char *lack = xformat("got a reply without \"%s\"", source);
	AUTO_FREE char *bytes =
		quote_printable(text_string(received), MIN(received->length, SHOWN_BYTES));

	how = exchange->missing ? lack : how;
	note_make(&answer->what, "\"%s\" %s%s%s%s", exchange->label,
		  how ? how : phrases[answer->reply], *bytes ? ": " : "", bytes,
		  received->length > SHOWN_BYTES ? "..." : "");
}
