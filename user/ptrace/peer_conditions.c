#include "ptrace/peer_conditions.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/process_memory.h"
#include "base/process_sockets.h"
#include "engine/socket.h"
#include "ptrace/connection.h"

#include <sys/param.h>
#include <sys/socket.h>

/* One condition, and one socket that it concerns. */
struct meeting {
	struct tracer *tracer;
	const struct rule *rule;
	struct condition_state *state;
	int copy;
	enum socket_state socket;
};

/* What a condition has done to one socket. */
struct touched_socket {
	uint64_t received;
	bool drops, closed, resets_on_close;
	bool lost_sends;
};

static struct touched_socket *touched(const struct meeting *at)
{
	uint64_t inode = socket_inode(at->copy);

	if (!map_get(&at->state->sockets, inode))
		map_put(&at->state->sockets, inode, NEW(struct touched_socket));
	return map_get(&at->state->sockets, inode);
}

static bool has_peer(int copy)
{
	struct sf_socket ends;

	return socket_read_ends(copy, &ends) && ends.ends[SF_END_PEER].port;
}

/* A socket that is closed with its filter on would hold both ports for minutes. */
static bool drop_input(const struct meeting *at)
{
	struct touched_socket *socket = touched(at);

	if (!socket->drops && (socket->drops = socket_drop_input(at->copy, true)))
		socket->resets_on_close = socket_reset_on_close(at->copy, true);
	return socket->drops;
}

/* The shutdown wakes whoever waits for the socket. Its reads then get no more bytes. */
static void close_input(const struct meeting *at)
{
	shutdown(at->copy, SHUT_RD);
	touched(at)->closed = true;
}

/* A Unix stream has no filter, and no retransmission. It is reset when the silence ends. */
static bool lose_send(const struct meeting *at, struct event *call)
{
	if (!syscall_is_among(call->call, "write writev sendto sendmsg"))
		return false;
	call->action =
		(struct rule_action){ RESULT_VALUE, .result = (int64_t)short_io_length(call) };
	return touched(at)->lost_sends = true;
}

static bool meet_silence(const struct meeting *at, struct event *call)
{
	bool connects = syscall_is_among(call->call, "connect");

	if (at->socket == SOCKET_UNIX_STREAM)
		return lose_send(at, call);
	if (at->socket != SOCKET_UDP)
		return (connects || at->socket != SOCKET_TCP_IDLE) && drop_input(at);
	if (connects || has_peer(at->copy) || !rule_has_endpoints(at->rule))
		return drop_input(at);
	/* The socket serves other peers too, so what goes to this one is dropped instead. */
	if (!syscall_is_among(call->call, "sendto sendmsg"))
		return false;
	call->action =
		(struct rule_action){ RESULT_VALUE, .result = (int64_t)short_io_length(call) };
	return true;
}

static bool meet_down(const struct meeting *at, struct event *call)
{
	bool connects = syscall_is_among(call->call, "connect");

	if (at->socket == SOCKET_UDP)
		return meet_silence(at, call);
	/* As when a server is killed, reads then find the end, and writes get EPIPE. */
	if (at->socket == SOCKET_UNIX_STREAM && !connects) {
		socket_reset(at->copy);
		return true;
	}
	if (at->socket != SOCKET_UNIX_STREAM &&
	    at->socket != (connects ? SOCKET_TCP_IDLE : SOCKET_TCP_CONNECTED))
		return false;
	call->action = (struct rule_action){ RESULT_ERROR, .result = -ECONNRESET };
	reset_call(call);
	return true;
}

static bool is_stream(const struct meeting *at)
{
	return at->socket == SOCKET_TCP_CONNECTED || at->socket == SOCKET_UNIX_STREAM;
}

static int receive_flags(const struct event *call)
{
	if (syscall_is_among(call->call, "recvfrom recvmsg"))
		return (int)call->args[syscall_is_among(call->call, "recvmsg") ? 2 : 3];
	return 0;
}

static bool meet_closed(const struct meeting *at, struct tracee *tracee)
{
	struct event *call = &tracee->call;

	if (at->socket == SOCKET_UDP || receive_flags(call) & (MSG_OOB | MSG_ERRQUEUE) ||
	    tracee_fd_kind(tracee, (int)call->args[0]) != SF_FD_SOCKET ||
	    (!is_stream(at) && !has_peer(at->copy)))
		return false;
	struct touched_socket *socket = touched(at);
	uint64_t left = at->rule->allowance - MIN(at->rule->allowance, socket->received);

	if (short_io_length(call) > left)
		short_io_apply(call, left, &tracee->short_io);
	if (left) {
		if (!(receive_flags(call) & MSG_PEEK))
			tracee->meter =
				(struct meter){ .total = &socket->received, .closes = at->rule };
		return false;
	}
	close_input(at);
	call->action = (struct rule_action){ RESULT_VALUE, .after = true };
	return true;
}

static bool meet_slow(const struct meeting *at, struct event *call)
{
	if ((!is_stream(at) && at->socket != SOCKET_UDP) ||
	    syscall_is_among(call->call, "shutdown close"))
		return false;
	uint64_t delay = call->action.delay_ns[AT_ENTRY];
	uint64_t taken = send_queue_add(&at->tracer->sends, call, at->copy, clock_now() + delay);

	if (taken)
		call->action = (struct rule_action){ RESULT_VALUE, .result = (int64_t)taken };
	return true;
}

/* A condition that begins at a site, and names no peer, is about the peer of that call. */
static void choose_peer(struct sf_endpoint *out, const struct event *call, int copy)
{
	struct sf_socket socket;
	struct sf_sockaddr *peer = &socket.ends[SF_END_PEER];

	socket_read_ends(copy, &socket);
	if (syscall_is_among(call->call, "connect"))
		memory_read(call->tid, call->args[1], peer,
			    MIN((uint32_t)call->args[2], sizeof(*peer)));
	*out = (struct sf_endpoint){ .address = { 0, 0, SF_IPV4_MAPPED, peer->ipv4 },
				     .port = peer->port,
				     .given = true };
	memset(out->mask, 0xff, sizeof(out->mask));
	if (peer->family == AF_INET6)
		memcpy(out->address, peer->ipv6, sizeof(out->address));
	/* A connect to the unspecified address reaches the loopback one. */
	else if (!peer->ipv4)
		memset(out->mask, 0, sizeof(out->mask));
	for (size_t i = 0; i < COUNT_OF(out->address); i++)
		out->address[i] &= out->mask[i];
}

static bool is_ip(enum socket_state state)
{
	return state != SOCKET_OTHER && state != SOCKET_UNIX_STREAM;
}

/* A condition concerns either one Unix peer, or IP sockets. `call` may be NULL. */
static bool concerns_socket(const struct meeting *at, const struct event *call)
{
	const char *name = at->state->unix_peer.name;

	if (!*name)
		return is_ip(at->socket);
	return at->socket == SOCKET_UNIX_STREAM &&
	       strcmp(unix_peer_of(at->copy, call).name, name) == 0;
}

bool peer_condition_meet(struct tracer *tracer, struct tracee *tracee, size_t index)
{
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	struct sf_endpoint *peer = &tracer->engine.program->rules[index].endpoints[SF_END_PEER];
	AUTO_FD int copy = socket_of_call(&tracee->call);
	const struct meeting at = { tracer, rule, &tracer->conditions[index], copy,
				    socket_state(copy) };
	bool chooses = rule->has_site && !rule_has_endpoints(rule) && !peer->given &&
		       !*at.state->unix_peer.name;

	if (chooses && at.socket == SOCKET_UNIX_STREAM)
		at.state->unix_peer = unix_peer_of(copy, &tracee->call);
	if (!concerns_socket(&at, &tracee->call))
		return false;
	if (chooses && is_ip(at.socket))
		choose_peer(peer, &tracee->call, copy);
	if (rule->condition == CONDITION_PEER_DOWN)
		return meet_down(&at, &tracee->call);
	if (rule->condition == CONDITION_PEER_CLOSED)
		return meet_closed(&at, tracee);
	return (rule->condition == CONDITION_PEER_SLOW ? meet_slow : meet_silence)(&at,
										   &tracee->call);
}

/* Linux goes on delivering after a shutdown, and count= or prob= may spare this call. */
static void keep_closed(const struct condition_state *state, struct tracee *tracee)
{
	AUTO_FD int copy = socket_of_call(&tracee->call);
	const struct touched_socket *socket = map_get(&state->sockets, socket_inode(copy));

	if (socket && socket->closed && !tracee->short_io.count)
		short_io_apply(&tracee->call, 0, &tracee->short_io);
}

void peer_conditions_enter(const struct tracer *tracer, struct tracee *tracee)
{
	const struct event *call = &tracee->call;

	tracee->may_be_reset = false;
	for (size_t i = 0; !tracee->rule && i < tracer->condition_count; i++) {
		enum condition condition = tracer->run.rules->rules.items[i].condition;
		const struct condition_state *state = &tracer->conditions[i];
		bool has_closed = condition == CONDITION_PEER_CLOSED && !state->has_ended &&
				  state->sockets.count;

		if ((condition != CONDITION_PEER_DOWN && !has_closed) ||
		    !condition_test(CONDITION_PEER_CLOSED, call->call) ||
		    tracee_fd_kind(tracee, (int)call->args[0]) != SF_FD_SOCKET)
			continue;
		if (has_closed)
			keep_closed(state, tracee);
		else
			tracee->may_be_reset = !syscall_is_among(call->call, "splice");
	}
}

void peer_conditions_return(struct tracer *tracer, struct tracee *tracee)
{
	const struct rule *rule = tracee->meter.closes;

	if (tracee->may_be_reset)
		reset_blocked_read(&tracee->call);
	if (!rule || *tracee->meter.total < rule->allowance)
		return;
	/* The end of file follows the last byte at once, since the program may poll for it. */
	size_t index = rule - tracer->run.rules->rules.items;
	AUTO_FD int copy = socket_of_call(&tracee->call);

	if (copy < 0 || tracer->conditions[index].has_ended)
		return;
	close_input(&(struct meeting){ tracer, rule, &tracer->conditions[index], copy,
				       SOCKET_TCP_CONNECTED });
	tracer->engine.program->rule_stats[index].fired++;
}

/* Returns whether that was a fault. */
static bool begin_on(const struct meeting *at, const struct sf_rule *compiled)
{
	enum condition condition = at->rule->condition;
	struct sf_socket ends;
	bool is_reached = at->socket == SOCKET_UNIX_STREAM
				  ? !condition_info(condition)->is_silence
				  : at->socket != SOCKET_TCP_IDLE &&
					    socket_read_ends(at->copy, &ends) &&
					    sf_socket_matches(compiled->endpoints, &ends);

	if (!is_reached || condition == CONDITION_PEER_SLOW)
		return false;
	if (condition == CONDITION_PEER_CLOSED) {
		if (!is_stream(at) || at->rule->allowance || touched(at)->closed)
			return false;
		close_input(at);
	} else if (condition == CONDITION_PEER_DOWN && at->socket != SOCKET_UDP) {
		socket_reset(at->copy);
	} else {
		return !touched(at)->drops && drop_input(at);
	}
	return true;
}

/* A connection that was closed must not go on with the bytes after its end of file. */
static void end_on(const struct meeting *at)
{
	const struct touched_socket *socket = map_get(&at->state->sockets, socket_inode(at->copy));

	if (socket && socket->drops)
		socket_drop_input(at->copy, false);
	if (socket && socket->resets_on_close)
		socket_reset_on_close(at->copy, false);
	if (socket && (socket->closed || socket->lost_sends))
		socket_reset(at->copy);
}

static void visit_process(struct tracer *tracer, size_t index, pid_t pid)
{
	struct sf_program *program = tracer->engine.program;
	AUTO(process_sockets_free) struct process_sockets sockets = process_sockets_list(pid);
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	struct sf_rule_stats *counts = &program->rule_stats[index];

	VEC_EACH(each, &sockets.list) {
		AUTO_FD int copy = process_copy_fd(pid, each->fd);
		const struct meeting at = { tracer, rule, &tracer->conditions[index], copy,
					    socket_state(copy) };

		if (!concerns_socket(&at, NULL))
			continue;
		if (!at.state->holds)
			end_on(&at);
		else if (!rule->max_faults || counts->fired < rule->max_faults)
			counts->fired += begin_on(&at, &program->rules[index]);
	}
}

static void visit_sockets(struct tracer *tracer, size_t index)
{
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	bool begins = tracer->conditions[index].holds;
	struct map visited = { 0 };

	MAP_EACH(entry, &tracer->tracees) {
		struct tracee *tracee = entry->value;

		if (map_get(&visited, tracee->pid) || !tracee->started)
			continue;
		if (begins && rule->comm[0])
			tracee_read_comm(tracee);
		if (begins &&
		    (tracee->moved_out || (rule->comm[0] && strcmp(rule->comm, tracee->comm) != 0)))
			continue;
		map_put(&visited, tracee->pid, tracee);
		visit_process(tracer, index, tracee->pid);
	}
	map_free(&visited, NULL);
}

/* Lowers `next` to the time at which the answer changes by itself. */
static bool holds_now(const struct tracer *tracer, size_t index, uint64_t *next)
{
	struct sf_program *program = tracer->engine.program;
	const struct rule *rule = &tracer->run.rules->rules.items[index];
	struct sf_rule_stats *counts = &program->rule_stats[index];
	uint64_t now = clock_now();

	if (program->header.state != SF_ARMED || program->rules[index].flags & SF_RULE_PAUSED)
		return false;
	if (now < program->header.start_ns) {
		*next = MIN(*next, program->header.start_ns);
		return false;
	}
	/* Any other waits for a call, at which the matcher begins it. */
	if (!counts->began_ns && !rule->has_site && rule->first == 1 && !rule->after_rule)
		counts->began_ns = now;
	if (!counts->began_ns || !rule->duration_ns)
		return counts->began_ns;
	if (now - counts->began_ns >= rule->duration_ns)
		return false;
	*next = MIN(*next, counts->began_ns + rule->duration_ns);
	return true;
}

uint64_t peer_conditions_poll(struct tracer *tracer)
{
	uint64_t next = NEVER;

	for (size_t i = 0; tracer->conditions && i < tracer->condition_count; i++) {
		const struct rule *rule = &tracer->run.rules->rules.items[i];
		struct condition_state *state = &tracer->conditions[i];

		if (!rule->condition || condition_info(rule->condition)->subject != SUBJECT_OF_PEER)
			continue;
		/* A call may have met it, and it may have ended, since the last poll. */
		bool held = state->holds || state->sockets.count;
		bool holds = holds_now(tracer, i, &next);

		if (holds ? state->holds : !held || state->has_ended)
			continue;
		state->holds = holds;
		state->has_ended = !holds;
		visit_sockets(tracer, i);
	}
	return next;
}
