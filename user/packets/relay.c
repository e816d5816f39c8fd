#include "packets/relay.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "packets/connections.h"
#include "packets/held.h"
#include "packets/send.h"

#include <bpf/libbpf.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REPORTS_AT_ONCE 256 /* so that a flood does not keep the due packets waiting */
#define ANSWER_TIMEOUT_MS 5000
#define NICENESS (-10)

struct relay_state {
	const struct relay_setup *setup;
	struct ring_buffer *reports;
	struct networks networks;
	struct held_packets held;
	uint64_t draws, begun;
	unsigned budget; /* of reports */
};

static uint64_t holding_now(const struct relay_state *state)
{
	return __atomic_load_n(state->setup->holding, __ATOMIC_SEQ_CST);
}

static void count_unsent(const struct relay_state *state)
{
	__atomic_fetch_add(state->setup->unsent, 1, __ATOMIC_SEQ_CST);
}

static void deliver(void *context, struct sf_packet *packet)
{
	struct relay_state *state = context;
	const struct network *network = networks_get(&state->networks, packet->flow.network);

	if (!network || !send_held(network, packet))
		count_unsent(state);
}

/* A report may come just after its rule has ended. */
static uint64_t due_time(struct relay_state *state, const struct sf_packet *packet)
{
	const struct ruleset *set = state->setup->ruleset;
	size_t index = state->setup->rules[packet->slot].index;
	uint64_t draw = sf_mix(sf_mix(set->seed, index), state->draws++);

	if (!(holding_now(state) >> packet->slot & 1))
		return 0;
	return packet->time_ns + rule_action(&set->rules.items[index], draw).delay_ns[AT_ENTRY];
}

static int take_report(void *context, void *record, UNUSED size_t size)
{
	struct relay_state *state = context;
	const struct sf_packet *packet = record;
	const struct sf_packet_rule *rule = &state->setup->rules[packet->slot];
	const struct network *network = networks_get(&state->networks, packet->flow.network);

	if (!network || !(rule->action == SF_PACKET_RESET
				  ? send_reset(network, packet)
				  : held_add(&state->held, packet, due_time(state, packet))))
		count_unsent(state);
	return --state->budget ? 0 : -EAGAIN;
}

/* Returns whether more may be waiting. */
static bool take_reports(struct relay_state *state)
{
	state->budget = REPORTS_AT_ONCE;
	return ring_buffer__consume(state->reports) == -EAGAIN;
}

static void probe_if_begun(void *context, const struct sf_flow *flow)
{
	struct relay_state *state = context;

	for (size_t slot = 0; slot < SF_MAX_PACKET_RULES; slot++) {
		const struct sf_packet_rule *rule = &state->setup->rules[slot];

		if (!((state->begun & holding_now(state)) >> slot & 1) ||
		    !sf_socket_matches(rule->endpoints, &flow->socket))
			continue;
		const struct network *network = networks_get(&state->networks, flow->network);

		if (!network || !send_probe(network, flow))
			count_unsent(state);
		take_reports(state);
		return;
	}
}

/* Returns false once sysfault has closed its end. */
static bool serve_update(struct relay_state *state, int socket)
{
	if (recv(socket, &state->begun, sizeof(state->begun), 0) != sizeof(state->begun))
		return false;
	if (state->begun)
		connections_visit(state->setup->target, probe_if_begun, state);
	take_reports(state);
	held_release(&state->held, clock_now(), holding_now(state), deliver, state);
	send(socket, "", 1, MSG_NOSIGNAL);
	return true;
}

static void serve(struct relay_state *state, int socket, int owner)
{
	for (;;) {
		struct pollfd fds[] = { { .fd = owner, .events = POLLIN },
					{ .fd = socket, .events = POLLIN },
					{ .fd = state->setup->ring, .events = POLLIN } };
		uint64_t due = held_next_due(&state->held), now = clock_now();
		struct timespec timeout = clock_timespec(due > now ? due - now : 0);

		ppoll(fds, COUNT_OF(fds), due == NEVER ? NULL : &timeout, NULL);
		if (fds[0].revents || (fds[1].revents && !serve_update(state, socket)))
			return;
		take_reports(state);
		if (held_next_due(&state->held) <= clock_now())
			held_release(&state->held, clock_now(), holding_now(state), deliver, state);
	}
}

void await_programs(void)
{
	/* This is a grace period of RCU. A kernel with nohz_full refuses it. */
	if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) < 0)
		usleep(10000);
}

static _Noreturn void run_relay(const struct relay_setup *setup, int socket, int owner)
{
	const int kept[] = { socket, owner, setup->ring };
	struct relay_state state = { setup, .networks.target = setup->target };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "relay");
	setpriority(PRIO_PROCESS, 0, NICENESS);
	fd_close_others(0, kept, COUNT_OF(kept));
	state.reports = ring_buffer__new(setup->ring, take_report, &state, NULL);
	if (!state.reports)
		_exit(EXIT_SYSFAULT);
	networks_open_current(&state.networks);
	serve(&state, socket, owner);
	__atomic_store_n(setup->holding, 0, __ATOMIC_SEQ_CST);
	held_release(&state.held, NEVER, 0, deliver, &state);
	await_programs();
	while (take_reports(&state))
		;
	held_release(&state.held, NEVER, 0, deliver, &state);
	_exit(0);
}

static bool await_answer(const struct relay *relay)
{
	char answer = 0;

	return poll(&(struct pollfd){ .fd = relay->socket, .events = POLLIN }, 1,
		    ANSWER_TIMEOUT_MS) > 0 &&
	       recv(relay->socket, &answer, 1, 0) == 1;
}

static bool ask(const struct relay *relay, uint64_t begun)
{
	char late_answer = 0;

	while (recv(relay->socket, &late_answer, 1, MSG_DONTWAIT) > 0)
		;
	return send(relay->socket, &begun, sizeof(begun), MSG_NOSIGNAL | MSG_DONTWAIT) > 0 &&
	       await_answer(relay);
}

int relay_start(const struct relay_setup *setup, struct relay *out, struct error *err)
{
	AUTO_FD int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	int pair[2];

	if (self < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot prepare the process that relays packets");
	AUTO_FD int ours = pair[0];
	AUTO_FD int theirs = pair[1];
	/* With no exit signal, the relay is not among the children that waitpid waits for. */
	pid_t pid = process_clone(0, 0, -1);

	if (pid == 0)
		run_relay(setup, theirs, self);
	if (pid < 0)
		return error_sys(err, "cannot start the process that relays packets");
	fd_close(&theirs);
	*out = (struct relay){ pid, TAKE_FD(ours) };
	return ask(out, 0) ? 0 : error_set(err, "the process that relays packets does not answer");
}

void relay_update(const struct relay *relay, uint64_t begun)
{
	if (relay->pid)
		ask(relay, begun);
}

bool relay_has_died(const struct relay *relay)
{
	return relay->pid && poll(&(struct pollfd){ .fd = relay->socket }, 1, 0) > 0;
}

void relay_stop(struct relay *relay)
{
	if (!relay->pid)
		return;
	shutdown(relay->socket, SHUT_WR);
	while (await_answer(relay))
		;
	kill(relay->pid, SIGKILL);
	process_reap(relay->pid);
	fd_close(&relay->socket);
	relay->pid = 0;
}
