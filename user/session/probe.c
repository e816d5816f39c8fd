#include "session/probe.h"

#include "base/file.h"
#include "session/session.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* A call that every hook can fail, with an errno that it never gives by itself. */
#define PROBE_RULE "inject=socket:error=EDOM"
/* With so many calls, the override hook attaches in another way. The child makes only the first. */
#define WIDE_PROBE_RULE "inject=socket,%net:error=EDOM"
#define PACKET_PROBE_RULE "condition=peer-down"

/* Returns 0, or the errno. */
static int connect_to_self(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *generic = (struct sockaddr *)&address;
	const struct timeval timeout = { .tv_sec = 5 };
	socklen_t size = sizeof(address);
	AUTO_FD int server = socket(AF_INET, SOCK_STREAM, 0);
	AUTO_FD int client = socket(AF_INET, SOCK_STREAM, 0);

	if (server < 0 || client < 0 || bind(server, generic, size) < 0 || listen(server, 1) < 0 ||
	    getsockname(server, generic, &size) < 0 ||
	    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    connect(client, generic, size) < 0)
		return errno;
	return 0;
}

/* No exit handlers: a sanitizer's would fail under ptrace. */
int probe_child(void)
{
	_exit(socket(AF_UNIX, SOCK_STREAM, 0) < 0 ? errno : connect_to_self());
}

int probe_cgroup(struct error *why_not)
{
	AUTO(temporary_cgroup_remove) struct temporary_cgroup cgroup = { 0 };

	return temporary_cgroup_make(NULL, &cgroup, why_not);
}

/* Returns the child's exit status, or -1. */
static int run_child(enum engine_choice choice, const struct engine_run *run, struct error *err)
{
	static char *const argv[] = { "/proc/self/exe", PROBE_ARGUMENT, NULL };
	struct session session = { 0 };
	bool ran = session_open(&session, choice, run, err) == 0 &&
		   session_run(&session, argv, err) == 0;

	session_close(&session);
	loop_restore(&session.loop);
	return ran ? wait_status_code(session.wait_status) : -1;
}

static int probe_rule(enum engine_choice choice, const char *rule, int expected,
		      struct error *why_not)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	const struct engine_run run = { .rules = &rules };

	if (!ruleset_add(&rules, rule, SPELLING_EXACT, "the probe", why_not))
		return -1;
	int status = run_child(choice, &run, why_not);

	if (status < 0 || status == expected)
		return status < 0 ? -1 : 0;
	return error_set(why_not, "it attached, but the fault did not reach the program");
}

int probe_injection(enum engine_choice choice, struct error *why_not)
{
	if (probe_rule(choice, PROBE_RULE, EDOM, why_not) < 0)
		return -1;
	if (choice == ENGINE_OVERRIDE && probe_rule(choice, WIDE_PROBE_RULE, EDOM, why_not) < 0)
		return error_wrap(why_not, "on many calls at once");
	return 0;
}

int probe_packets(struct error *why_not)
{
	return probe_rule(ENGINE_EBPF, PACKET_PROBE_RULE, ECONNREFUSED, why_not);
}

static void look_for_socket(void *seen, const struct event *event)
{
	*(bool *)seen |= event->call && syscall_is_among(event->call, "socket");
}

int probe_recording(struct error *why_not)
{
	const struct ruleset none = { 0 };
	bool seen = false;
	const struct engine_run run = { .rules = &none,
					.record = SF_RECORD_CALLS,
					.sink = { .take = look_for_socket, .context = &seen } };

	if (run_child(ENGINE_EBPF, &run, why_not) < 0)
		return -1;
	return seen ? 0
		    : error_set(why_not, "it attached, but the program's calls were not recorded");
}
