#include "session/probe.h"

#include "session/session.h"

#include <sys/socket.h>
#include <unistd.h>

/* A call that every hook can fail, with an errno that it never gives by itself. */
#define PROBE_RULE "inject=socket:error=EDOM"
/* With so many calls, the override hook attaches in another way. The child makes only the first. */
#define WIDE_PROBE_RULE "inject=socket,%net:error=EDOM"

/* No exit handlers: a sanitizer's would fail under ptrace. */
int probe_child(void)
{
	_exit(socket(AF_UNIX, SOCK_STREAM, 0) < 0 ? errno : 0);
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

static int probe_rule(enum engine_choice choice, const char *rule, struct error *why_not)
{
	AUTO(ruleset_free) struct ruleset rules = { 0 };
	const struct engine_run run = { .rules = &rules };

	if (!ruleset_add(&rules, rule, SPELLING_EXACT, "the probe", why_not))
		return -1;
	int status = run_child(choice, &run, why_not);

	if (status < 0 || status == EDOM)
		return status < 0 ? -1 : 0;
	return error_set(why_not, "it attached, but the fault did not reach the program");
}

int probe_injection(enum engine_choice choice, struct error *why_not)
{
	if (probe_rule(choice, PROBE_RULE, why_not) < 0)
		return -1;
	if (choice == ENGINE_OVERRIDE && probe_rule(choice, WIDE_PROBE_RULE, why_not) < 0)
		return error_wrap(why_not, "on many calls at once");
	return 0;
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
