#include "run/step.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/pattern.h"
#include "run/processes.h"
#include "run/step_route.h"
#include "run/wait.h"

#include <sys/param.h>
#include <unistd.h>

#define HELPER_OUTPUT "helper"

/* REPLY_NONE while more bytes could still complete the expected reply or the error. */
static enum reply classify(struct exchange *exchange, struct text *recv_buf)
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
		if (exchange_capture(exchange, recv_buf, NULL) != REPLY_OK)
			return REPLY_WRONG;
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
		size_t had = recv_buf->length;
		enum reply reply = had ? classify(exchange, recv_buf) : REPLY_NONE;

		if (reply != REPLY_NONE)
			return reply;
		if (had > MAX_REPLY)
			return REPLY_WRONG;
		reply = exchange_receive(exchange, fd, had, recv_buf);
		if (reply != REPLY_OK)
			return reply;
		if (recv_buf->length == had)
			return REPLY_RESET;
	}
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

static int attempt_send(struct exchange *exchange, struct error *err)
{
	struct client *client = exchange->client;
	bool fresh = exchange->step->fresh;
	const union socket_address server = address_of_port(client->run->port);
	AUTO(text_free) struct text request = { 0 };
	AUTO(text_free) struct text own_buf = { 0 };
	AUTO_FD int own = -1;
	struct text *recv_buf = fresh ? &own_buf : &client->recv_buf;
	int *fd = fresh ? &own : &client->conn_fd;
	enum reply *reply = &exchange->answer->reply;

	template_expand(exchange->step->send, TEMPLATE_BYTES, &exchange->bindings, &request);
	if (load_body(client, exchange->step->body, err) < 0 ||
	    (*fd < 0 && exchange_connect(exchange, &server, fd, err) < 0))
		return -1;
	if (*reply == REPLY_OK)
		*reply = exchange_send(exchange, *fd, &request);
	if (*reply == REPLY_OK)
		*reply = read_reply(exchange, *fd, recv_buf);
	exchange_describe(exchange, NULL, recv_buf);
	/* The rest of this reply would be taken for the next one. */
	if (*reply != REPLY_OK && !fresh)
		client_disconnect(client);
	return 0;
}

/* A setting may well make a server close connections between requests. Clients then come again. */
static int attempt_or_reconnect(struct exchange *exchange, struct error *err)
{
	const struct client *client = exchange->client;
	int (*attempt)(struct exchange *, struct error *) =
		exchange->step->kind == STEP_HTTP ? attempt_http : attempt_send;
	bool may_reconnect =
		client->run->spec->reconnect && !exchange->step->fresh && client->conn_fd >= 0;

	if (attempt(exchange, err) < 0)
		return -1;
	if (!may_reconnect || exchange->answer->reply != REPLY_RESET)
		return 0;
	*exchange->answer = (struct answer){ .reply = REPLY_OK };
	return attempt(exchange, err);
}

static enum reply judge_program(struct exchange *exchange, const struct text *output)
{
	enum reply reply = exchange->client->run->helper.wait_status
				   ? REPLY_ERROR
				   : exchange_search(exchange, output);

	return reply == REPLY_OK ? exchange_capture(exchange, output, NULL) : reply;
}

static int attempt_run(struct exchange *exchange, struct error *err)
{
	struct run *run = exchange->client->run;
	AUTO_FD int output =
		openat(run->scratch, HELPER_OUTPUT, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct text *printed = &exchange->client->last_reply;

	if (output < 0)
		return error_sys(err, "cannot make the file for a step's output");
	AUTO(strings_free) struct strings argv = step_command(exchange->step, &exchange->bindings);

	if (run_start_helper(run, argv.items, output, exchange->client->faulted && run->armed,
			     err) < 0)
		return -1;
	while (run->helper.running && exchange_wait(exchange, NULL))
		;
	if (run->helper.running)
		kill(-run->helper.child.pid, SIGKILL);
	if (spawn_finish(&run->helper.child, exchange->step->argv.items[0], err) < 0)
		return -1;
	lseek(output, 0, SEEK_SET);
	fd_read_all(output, MAX_REPLY, printed);
	exchange->answer->reply =
		run->helper.running ? REPLY_NONE : judge_program(exchange, printed);
	exchange_describe(exchange, NULL, printed);
	return 0;
}

/* A pattern that cannot be compiled would match nothing. */
static int expand_pattern(const struct exchange *exchange, const char *pattern, char **out,
			  struct error *err)
{
	*out = pattern ? template_string(pattern, TEMPLATE_PATTERN, &exchange->bindings) : NULL;
	if (!*out || !exchange->bindings.captured.count || pattern_check(*out, err) == 0)
		return 0;
	error_fill(err, E2BIG, "a captured value is too long for the pattern of \"%.100s\"",
		   exchange->label);
	return error_hint(err, "capture a shorter part of the reply");
}

int client_attempt(struct client *client, const struct step *step, uint64_t number,
		   struct deadlines deadlines, struct answer *out, struct error *err)
{
	struct run *run = client->run;
	AUTO(exchange_free)
	struct exchange exchange = { client,
				     step,
				     deadlines,
				     out,
				     .bindings = { .number = number,
						   .port = run->port ? run->port
								     : client->found_port },
				     .waiting_since = clock_now() };

	captured_bind(&client->captured, step, &exchange.bindings);
	exchange.label = step_label(step, &exchange.bindings);
	if (expand_pattern(&exchange, step->expect, &exchange.expect, err) < 0 ||
	    expand_pattern(&exchange, step->error, &exchange.error, err) < 0)
		return -1;
	*out = (struct answer){ .reply = REPLY_OK };
	text_consume(&client->last_reply, client->last_reply.length);
	if (step->kind == STEP_SEND || step->kind == STEP_HTTP)
		return attempt_or_reconnect(&exchange, err);
	if (step->kind == STEP_RUN)
		return attempt_run(&exchange, err);
	if (step->kind == STEP_SLEEP)
		run_sleep(run, step->sleep_ns);
	else if (run->main.running)
		kill(run->main.child.pid, step->signal);
	return 0;
}
