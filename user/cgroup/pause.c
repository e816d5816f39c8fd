#include "cgroup/pause.h"

#include "base/file.h"
#include "base/janitor.h"
#include "base/path.h"
#include "base/process.h"

#include <signal.h>
#include <unistd.h>

static void resume(const void *context)
{
	const struct pause *pause = context;

	if (pause->freezer)
		file_write_at(AT_FDCWD, pause->freezer, pause->resumed);
	VEC_EACH(pid, &pause->processes.list)
		kill(*pid, SIGCONT);
}

/* The new janitor knows all that is about to be paused, before the old one goes. */
static int renew_janitor(struct pause *pause, struct error *err)
{
	pid_t janitor = janitor_start(resume, pause);

	if (janitor < 0)
		return error_sys(err, "cannot start the process that ends a pause");
	janitor_dismiss(&pause->janitor);
	pause->janitor = janitor;
	return 0;
}

static int freeze(const struct attach_target *target, const char *file, struct pause *pause,
		  struct error *err)
{
	AUTO(text_free) struct text state = { 0 };
	const char *resumed = target->is_v1 ? "THAWED" : "0";

	file_read_at(target->cgroup.fd, file, &state);
	if (!after_prefix(text_string(&state), resumed))
		return error_set(err, "it is paused already");
	pause->freezer = path_join(target->cgroup.path, file);
	pause->resumed = resumed;
	if (renew_janitor(pause, err) < 0)
		return -1;
	if (file_write_at(target->cgroup.fd, file, target->is_v1 ? "FROZEN" : "1") < 0)
		return error_sys(err, "cannot write %s", pause->freezer);
	return 0;
}

/* Adds the processes that are not stopped yet, and returns how many there were before. */
static size_t add_running(const struct attach_target *target, struct pids *stopped)
{
	AUTO(pids_free) struct pids all = { 0 }, known = { 0 };
	struct proc_stat info;

	VEC_EACH(pid, &stopped->list)
		*VEC_ADD(&known.list) = *pid;
	pids_sort(&known);
	attach_target_processes(target, -1, &all);
	VEC_EACH(pid, &all.list)
		if (!pids_have(&known, *pid) && proc_stat_read(*pid, &info) && info.state != 'T')
			*VEC_ADD(&stopped->list) = *pid;
	return known.list.count;
}

/* Goes on until no process has appeared that was forked before its parent stopped. */
static int stop_processes(const struct attach_target *target, struct pause *pause,
			  struct error *err)
{
	const struct pids *stopped = &pause->processes;

	for (size_t i = 0; (i = add_running(target, &pause->processes)) < stopped->list.count;) {
		if (renew_janitor(pause, err) < 0)
			return -1;
		for (; i < stopped->list.count; i++)
			if (kill(stopped->list.items[i], SIGSTOP) < 0 && errno != ESRCH)
				return error_sys(err, "cannot stop process %d",
						 stopped->list.items[i]);
	}
	return 0;
}

int pause_begin(const struct attach_target *target, struct pause *out, struct error *err)
{
	const char *file = target->is_v1 ? "freezer.state" : "cgroup.freeze";
	bool has_freezer = target->cgroup.path && faccessat(target->cgroup.fd, file, F_OK, 0) == 0;

	if ((has_freezer ? freeze(target, file, out, err) : stop_processes(target, out, err)) == 0)
		return 0;
	pause_end(out);
	return error_wrap(err, "cannot pause %s", target->label);
}

void pause_end(struct pause *pause)
{
	resume(pause);
	janitor_dismiss(&pause->janitor);
	free(TAKE(pause->freezer));
	pids_free(&pause->processes);
}
