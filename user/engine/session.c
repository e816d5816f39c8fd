#include "engine/session.h"

#include "engine/foreground.h"

#include <sched.h>
#include <sys/wait.h>

static const struct cgroup *cgroup_of(const struct session *session)
{
	return session->cgroup.group.path ? &session->cgroup.group : NULL;
}

static bool has_spare_core(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) == 0 && CPU_COUNT(&cores) > 1;
}

int session_open(struct session *session, enum engine_choice choice, const struct engine_job *job,
		 struct error *err)
{
	struct error no_cgroup = { 0 };

	if (supervisor_open(&session->supervisor, foreground_signals(), err) < 0)
		return -1;
	session->supervisor.may_spin = has_spare_core();
	owned_cgroup_make(NULL, &session->cgroup, &no_cgroup);

	const struct engine_request request = { choice, job, cgroup_of(session), &no_cgroup };

	if (engine_choose(&request, &session->engine, &session->passed_over, err) < 0 ||
	    session->engine->ops->arm(session->engine, job, err) < 0)
		return -1;
	supervisor_add(&session->supervisor, session->engine);
	return 0;
}

int session_run(struct session *session, char *const *argv, struct error *err)
{
	const struct launch launch = { argv, session->engine, cgroup_of(session), NULL, NULL };
	struct child child;

	session->wait_status = W_EXITCODE(EXIT_SYSFAULT, 0);
	if (launch_start(&session->supervisor, &launch, &child, err) < 0)
		return -1;
	session->wait_status = foreground_wait(&session->supervisor, child.pid);
	engine_disarm(session->engine);
	engine_flush(session->engine);
	return launch_finish(&child, argv[0], err);
}

void session_close(struct session *session)
{
	if (session->engine)
		engine_close(TAKE(session->engine));
	owned_cgroup_remove(&session->cgroup);
	foreground_reap();
	supervisor_close(&session->supervisor);
}
