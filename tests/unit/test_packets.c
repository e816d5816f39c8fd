/* Pausing and resuming a rule that acts on packets, which no command line does twice. */
#include "check.h"

#include "base/file.h"
#include "base/process.h"
#include "session/attach.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* Makes one connection for each byte on `orders`, and keeps it. */
static _Noreturn void run_client(const struct sockaddr_in *server, int orders)
{
	for (char order = 0; read(orders, &order, 1) == 1;)
		if (connect(socket(AF_INET, SOCK_STREAM, 0), (const struct sockaddr *)server,
			    sizeof(*server)) < 0)
			break;
	_exit(0);
}

static int next_connection(int listener, int orders)
{
	CHECK(write(orders, "", 1) == 1);
	return accept(listener, NULL, NULL);
}

/* The errno of a read: EAGAIN while the connection lives. */
static int state_of(int connection, int flags)
{
	char byte = 0;

	return recv(connection, &byte, 1, flags) < 0 ? errno : 0;
}

static void check_pausing(const char *cgroup, int listener, int orders)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	AUTO(attach_close) struct attachment attachment = { 0 };
	const struct attach_selector selector = { .cgroup = cgroup };
	const struct engine_run run = { .rules = &rules };
	struct error err;

	CHECK(ruleset_add(&rules, "condition=dns-down", SPELLING_EXACT, "test", &err));
	CHECK(ruleset_add(&rules, "condition=peer-down", SPELLING_EXACT, "test", &err));
	CHECK(attach_target_find(&selector, &attachment.target, &err) == 0);
	CHECK(attach_open(&attachment, ENGINE_EBPF, &run, &err) == 0);

	struct engine *engine = attachment.session.engine;

	CHECK(engine_rule_on_packets(engine, 1) && !engine_is_tracer(engine));
	engine_pause_rule(engine, 1, true);
	attach_arm(&attachment);
	for (uint64_t round = 0; round < 3; round++) {
		AUTO_FD int connection = next_connection(listener, orders);

		CHECK(state_of(connection, MSG_DONTWAIT) == EAGAIN);
		CHECK(engine_rule_counts(engine, 1).fired == round);
		engine_pause_rule(engine, 1, false);
		CHECK(state_of(connection, 0) == ECONNRESET);
		engine_pause_rule(engine, 1, true);
	}
	attach_disarm(&attachment);

	AUTO_FD int spared = next_connection(listener, orders);

	engine_pause_rule(engine, 1, false);
	CHECK(state_of(spared, MSG_DONTWAIT) == EAGAIN);
	CHECK(engine_rule_counts(engine, 0).fired == 0 && engine_rule_counts(engine, 1).fired == 3);
}

static void peer_down_resets_each_time_that_it_is_resumed(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *generic = (struct sockaddr *)&address;
	AUTO(temporary_cgroup_remove) struct temporary_cgroup cgroup = { 0 };
	AUTO_FD int listener = socket(AF_INET, SOCK_STREAM, 0);
	struct error err;
	int orders[2];

	if (geteuid() != 0)
		skip("needs root");
	CHECK(temporary_cgroup_make(NULL, &cgroup, &err) == 0 && pipe(orders) == 0);
	CHECK(bind(listener, generic, sizeof(address)) == 0 && listen(listener, 1) == 0 &&
	      getsockname(listener, generic, &(socklen_t){ sizeof(address) }) == 0);

	pid_t client = process_clone(0, SIGCHLD, cgroup.group.fd);

	if (client == 0) {
		close(listener);
		run_client(&address, orders[0]);
	}
	/* The client has closed its copy of the listener once it has connected. */
	AUTO_FD int first = next_connection(listener, orders[1]);

	setsockopt(first, SOL_SOCKET, SO_LINGER, &(struct linger){ true, 0 },
		   sizeof(struct linger));
	fd_close(&first);
	check_pausing(cgroup.group.path, listener, orders[1]);
}

RUN_TESTS(TEST(peer_down_resets_each_time_that_it_is_resumed))
