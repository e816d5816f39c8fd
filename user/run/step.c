#include "run/step.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/pattern.h"
#include "base/quote.h"
#include "run/hang.h"
#include "run/injection.h"
#include "run/processes.h"
#include "run/wait.h"
#include "target/step.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define SHOWN_BYTES 120
#define MAX_REPLY ((size_t)64 << 20)
#define HELPER_OUTPUT "helper"

/* One request under way. */
struct exchange {
	struct client *client;
	const struct step *step;
	struct deadlines deadlines;
	char *expect, *error;
	struct answer *answer;
	uint64_t waiting_since; /* with nothing sent or received */
};

void client_disconnect(struct client *client)
{
	fd_close(&client->conn_fd);
	client->recv_buf.length = 0;
}

/* Waits a while. Returns false once the time is up. */
static bool wait_some(struct exchange *exchange, struct pollfd *watch)
{
	struct run *run = exchange->client->run;
	struct deadlines *deadlines = &exchange->deadlines;
	uint64_t now = clock_now();
	bool is_deadlocked = run_is_deadlocked(run, exchange->waiting_since);

	if (run->armed && (now >= deadlines->disarm || is_deadlocked) && run_fired(run)) {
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
		if (!wait_some(exchange, &watch))
			return poll(&watch, 1, 0) > 0;
	return true;
}

static enum reply connect_to_server(struct exchange *exchange, int fd)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(exchange->client->run->port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_in own = { 0 };
	socklen_t size = sizeof(own);

	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 && errno != EINPROGRESS)
		return REPLY_REFUSED;
	if (!await_socket(exchange, fd, POLLOUT))
		return REPLY_NONE;
	/* With no listener, a socket that gets the very port that it calls connects to itself. */
	getsockname(fd, (struct sockaddr *)&own, &size);
	if (own.sin_port == address.sin_port ||
	    getpeername(fd, (struct sockaddr *)&address, &size) < 0)
		return REPLY_REFUSED;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	return REPLY_OK;
}

static enum reply send_request(struct exchange *exchange, int fd, const char *request)
{
	for (size_t left = strlen(request); left;) {
		ssize_t sent = send(fd, request, left, MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			return REPLY_RESET;
		if (sent < 0 && !await_socket(exchange, fd, POLLOUT))
			return REPLY_NONE;
		request += MAX(sent, 0);
		left -= MAX(sent, 0);
	}
	return REPLY_OK;
}

/* REPLY_NONE while more bytes could still complete the expected reply or the error. */
static enum reply classify(const struct exchange *exchange, struct text *recv_buf)
{
	const struct text *body =
		exchange->step->body ? &exchange->client->body : &(struct text){ 0 };
	size_t length = recv_buf->length, error_length = recv_buf->length;
	enum pattern_result right = pattern_match_start(exchange->expect, recv_buf->bytes, &length);

	if (right == PATTERN_YES) {
		size_t have = MIN(recv_buf->length - length, body->length);

		if (memcmp(recv_buf->bytes + length, text_string(body), have) != 0)
			return REPLY_WRONG;
		if (have < body->length)
			return REPLY_NONE;
		text_append(&exchange->client->last_reply, recv_buf->bytes, length);
		text_consume(recv_buf, length + have);
		return REPLY_OK;
	}
	enum pattern_result error =
		exchange->error
			? pattern_match_start(exchange->error, recv_buf->bytes, &error_length)
			: PATTERN_NO;

	if (error == PATTERN_YES) {
		text_append(&exchange->client->last_reply, recv_buf->bytes, error_length);
		return REPLY_ERROR;
	}
	return right == PATTERN_NO && error == PATTERN_NO ? REPLY_WRONG : REPLY_NONE;
}

static enum reply read_reply(struct exchange *exchange, int fd, struct text *recv_buf)
{
	for (;;) {
		enum reply reply = recv_buf->length ? classify(exchange, recv_buf) : REPLY_NONE;
		char buffer[65536];

		if (reply != REPLY_NONE)
			return reply;
		if (recv_buf->length > MAX_REPLY)
			return REPLY_WRONG;
		/* Or a server that answers in two writes waits 40 ms for our acknowledgement. */
		if (recv_buf->length)
			setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
		if (!await_socket(exchange, fd, POLLIN))
			return REPLY_NONE;
		ssize_t got = recv(fd, buffer, sizeof(buffer), 0);

		if (got == 0 || (got < 0 && errno != EAGAIN))
			return REPLY_RESET;
		text_append(recv_buf, buffer, MAX(got, 0));
	}
}

static void describe(const struct exchange *exchange, uint64_t number, const struct text *received)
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
	AUTO_FREE char *label = step_label(exchange->step, number);
	AUTO_FREE char *bytes =
		quote_printable(text_string(received), MIN(received->length, SHOWN_BYTES));

	note_make(&answer->what, "\"%s\" %s%s%s%s", label, phrases[answer->reply],
		  *bytes ? ": " : "", bytes, received->length > SHOWN_BYTES ? "..." : "");
}

static int load_body(struct client *client, const char *name, struct error *err)
{
	if (!name || (client->body_name && strcmp(client->body_name, name) == 0))
		return 0;
	recorder_add_input(&client->run->recorder, name);
	client->body_name = name;
	client->body.length = 0;
	return file_read_at(AT_FDCWD, name, &client->body) < 0 ? error_sys(err, "body: %s", name)
							       : 0;
}

static int attempt_send(struct exchange *exchange, uint64_t number, struct error *err)
{
	struct client *client = exchange->client;
	bool fresh = exchange->step->fresh;
	AUTO_FREE char *request = step_expand(exchange->step->send, number);
	AUTO(text_free) struct text own_buf = { 0 };
	AUTO_FD int own = -1;
	struct text *recv_buf = fresh ? &own_buf : &client->recv_buf;
	int *fd = fresh ? &own : &client->conn_fd;
	enum reply reply = REPLY_OK;

	if (load_body(client, exchange->step->body, err) < 0)
		return -1;
	if (*fd < 0) {
		*fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
		if (*fd < 0)
			return error_sys(err, "cannot make a socket for the workload");
		reply = connect_to_server(exchange, *fd);
	}
	if (reply == REPLY_OK)
		reply = send_request(exchange, *fd, request);
	if (reply == REPLY_OK)
		reply = read_reply(exchange, *fd, recv_buf);
	exchange->answer->reply = reply;
	describe(exchange, number, recv_buf);
	/* The rest of this reply would be taken for the next one. */
	if (reply != REPLY_OK && !fresh)
		client_disconnect(client);
	return 0;
}

/* A setting may well make a server close connections between requests. Clients then come again. */
static int attempt_send_or_reconnect(struct exchange *exchange, uint64_t number, struct error *err)
{
	const struct client *client = exchange->client;
	bool may_reconnect =
		client->run->spec->reconnect && !exchange->step->fresh && client->conn_fd >= 0;

	if (attempt_send(exchange, number, err) < 0)
		return -1;
	if (!may_reconnect || exchange->answer->reply != REPLY_RESET)
		return 0;
	exchange->answer->what.text[0] = '\0';
	return attempt_send(exchange, number, err);
}

static enum reply judge_program(const struct exchange *exchange, const struct text *output)
{
	const char *bytes = text_string(output);

	if (exchange->client->run->helper.wait_status)
		return REPLY_ERROR;
	if (exchange->error && pattern_occurs(exchange->error, bytes, output->length))
		return REPLY_ERROR;
	return !exchange->expect || pattern_occurs(exchange->expect, bytes, output->length)
		       ? REPLY_OK
		       : REPLY_WRONG;
}

static int attempt_run(struct exchange *exchange, uint64_t number, struct error *err)
{
	struct run *run = exchange->client->run;
	AUTO_FD int output =
		openat(run->scratch, HELPER_OUTPUT, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	AUTO(strings_free) struct strings argv = { 0 };
	AUTO_FREE char *port = xformat("%" PRIu64, run->port);
	struct text *printed = &exchange->client->last_reply;

	if (output < 0)
		return error_sys(err, "cannot make the file for a step's output");
	VEC_EACH(word, &exchange->step->argv) {
		AUTO_FREE char *numbered = step_expand(*word, number);

		strings_take(&argv, step_replace(numbered, "{port}", port));
	}
	if (run_start_helper(run, argv.items, output, exchange->client->faulted && run->armed,
			     err) < 0)
		return -1;
	while (run->helper.running && wait_some(exchange, NULL))
		;
	if (run->helper.running)
		kill(-run->helper.child.pid, SIGKILL);
	if (spawn_finish(&run->helper.child, exchange->step->argv.items[0], err) < 0)
		return -1;
	lseek(output, 0, SEEK_SET);
	fd_read_all(output, MAX_REPLY, printed);
	exchange->answer->reply =
		run->helper.running ? REPLY_NONE : judge_program(exchange, printed);
	describe(exchange, number, printed);
	return 0;
}

int client_attempt(struct client *client, const struct step *step, uint64_t number,
		   struct deadlines deadlines, struct answer *out, struct error *err)
{
	AUTO_FREE char *expect = step->expect ? step_expand(step->expect, number) : NULL;
	AUTO_FREE char *error = step->error ? step_expand(step->error, number) : NULL;
	struct exchange exchange = { client, step, deadlines, expect, error, out, clock_now() };
	struct run *run = client->run;

	out->reply = REPLY_OK;
	out->what.text[0] = '\0';
	text_consume(&client->last_reply, client->last_reply.length);
	if (step->kind == STEP_SEND)
		return attempt_send_or_reconnect(&exchange, number, err);
	if (step->kind == STEP_RUN)
		return attempt_run(&exchange, number, err);
	if (step->kind == STEP_SLEEP)
		run_sleep(run, step->sleep_ns);
	else if (run->main.running)
		kill(run->main.child.pid, step->signal);
	return 0;
}
