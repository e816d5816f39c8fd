#include "ptrace/attach.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "ptrace/conditions.h"

#include <sys/inotify.h>
#include <unistd.h>

/* inotify reports a process that is moved into a cgroup, but not one that is forked in it. */
#define POLL_INTERVAL (10 * MILLISECOND)
#define ERESTARTNOHAND 514 /* start again, unless a signal handler runs */

/* After PTRACE_SEIZE has failed. Returns 0 if the thread does not need to be seized. */
static int explain_seize_error(pid_t tid, struct error *err)
{
	AUTO(text_free) struct text status = { 0 };
	struct proc_stat info;
	int code = errno;

	process_read(tid, "status", &status);
	long other = process_status_number(&status, "TracerPid");

	if (code == ESRCH || other == getpid() || !proc_stat_read(tid, &info) ||
	    strchr("ZX", info.state))
		return 0;
	if (other > 0) {
		error_fill(err, EBUSY, "process %ld is tracing thread %d already", other, tid);
		return error_hint(err,
				  "ptrace does not nest: end that debugger, strace or sysfault");
	}
	errno = code;
	error_fill_errno(err, "cannot trace thread %d", tid);
	return error_hint(err, "run as root, or with CAP_SYS_PTRACE; kernel.yama.ptrace_scope must "
			       "be below 3");
}

static int seize_thread(struct tracer *tracer, pid_t tid, struct error *err)
{
	if (map_get(&tracer->tracees, tid) || map_get(&tracer->unseizable, tid))
		return 0;
	if (ptrace(PTRACE_SEIZE, tid, NULL, (long)TRACER_OPTIONS) < 0) {
		if (explain_seize_error(tid, err) == 0)
			return 0;
		map_put(&tracer->unseizable, tid, tracer);
		tracer->engine.program->header.losses.unseized++;
		return -1;
	}
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);

	struct tracee *tracee = tracee_new(tid);

	tracee_read_comm(tracee);
	tracee->interrupted = tracer->rescan = true;
	tracer->interrupted++;
	map_put(&tracer->tracees, tid, tracee);
	return 0;
}

/* Seizes the new processes; with `all_threads`, also the new threads of known ones. */
static int seize_all(struct tracer *tracer, bool all_threads, struct error *err)
{
	AUTO(pids_free) struct pids pids = { 0 };
	int result = 0;

	attach_target_processes(tracer->target, tracer->engine.fd, &pids);
	MAP_EACH(entry, &tracer->tracees) {
		struct tracee *tracee = entry->value;

		tracee->moved_out = tracer->target->cgroup.path && !pids_have(&pids, tracee->pid);
	}
	VEC_EACH(pid, &pids.list) {
		if (!all_threads && map_get(&tracer->tracees, *pid))
			continue;
		AUTO_FREE char *directory = xformat("/proc/%d/task", *pid);
		AUTO(pids_free) struct pids threads = { 0 };

		pids_in_dir(directory, &threads);
		VEC_EACH(tid, &threads.list)
			result |= seize_thread(tracer, *tid, err);
	}
	if (!pids.unseen)
		return result;
	error_fill(err, EPERM, "%zu of its processes lie outside sysfault's PID namespace",
		   pids.unseen);
	return error_hint(err, "in a container, run sysfault with --pid=host");
}

int tracer_attach(struct engine *engine, const struct attach_target *target, struct error *err)
{
	struct tracer *tracer = (struct tracer *)engine;

	tracer->target = target;
	engine_disarm_sync(engine);
	unwinder_set_root(tracer->unwinder, target->root);
	source_stacks_set_root(tracer->sources, target->root);
	if (target->cgroup.path)
		engine->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	return seize_all(tracer, true, err);
}

static bool drain_inotify(int inotify)
{
	char events[4096];
	bool any = false;

	while (inotify >= 0 && read(inotify, events, sizeof(events)) > 0)
		any = true;
	return any;
}

/*
 * A thread that was in the middle of a fork when it was seized has an untraced child. The child is
 * visible by the time the thread stops, so each seizure is followed by another scan.
 */
uint64_t tracer_seize_new_threads(struct tracer *tracer)
{
	bool all_threads = tracer->rescan && !tracer->interrupted;
	bool has_cgroup = tracer->target->cgroup.path;
	struct error ignored;

	if (drain_inotify(tracer->engine.fd) || all_threads ||
	    (has_cgroup && clock_now() >= tracer->next_poll_ns)) {
		tracer->rescan &= !all_threads;
		seize_all(tracer, all_threads, &ignored);
		tracer->next_poll_ns = clock_now() + POLL_INTERVAL;
	}
	return has_cgroup ? tracer->next_poll_ns : NEVER;
}

void tracer_hide_interruption(const struct tracee *tracee)
{
	const struct syscall *call = arch_interrupted_call(tracee->tid);

	/* As signal(7) lists them. The ones on sockets fail so only if they have a timeout. */
	if (call && syscall_is_among(call, "epoll_wait epoll_pwait epoll_pwait2 semop semtimedop "
					   "rt_sigtimedwait io_getevents io_uring_enter accept "
					   "accept4 connect read readv recvfrom recvmsg recvmmsg "
					   "write writev sendto sendmsg sendmmsg"))
		arch_set_result(tracee->tid, -ERESTARTNOHAND);
}

void tracer_detach(struct engine *engine)
{
	struct tracer *tracer = (struct tracer *)engine;

	conditions_poll(tracer);
	tracer->detaching = true;
	fd_close(&engine->fd);
	MAP_EACH(entry, &tracer->tracees)
		ptrace(PTRACE_INTERRUPT, (pid_t)entry->key, NULL, NULL);
}

bool tracer_is_idle(const struct engine *engine)
{
	const struct tracer *tracer = (const struct tracer *)engine;

	return tracer->detaching
		       ? !tracer->tracees.count
		       : !tracer->rescan && !tracer->delayed_count && !tracer->sends.sends.count;
}
