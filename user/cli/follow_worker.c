#include "cli/follow_worker.h"

#include "base/clock.h"
#include "base/file.h"
#include "session/detach_guard.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#define START_POLL_INTERVAL (2 * MILLISECOND)

uint64_t follow_clock_deadline(const struct follow_clock *clock)
{
	uint64_t start = clock->start_ns;

	return start && clock->duration ? start + clock->duration : NEVER;
}

_Noreturn void follow_worker_run(struct follow_worker *worker, pid_t parent, follow_work *work,
				 void *context)
{
	struct error err = { 0 };

	/* The parent forwards the terminal's signals, and its death ends the faults. */
	setsid();
	prctl(PR_SET_PDEATHSIG, DETACH_GUARD_SIGNAL);
	if (getppid() != parent)
		_exit(EXIT_SYSFAULT);
	fd_close_others(STDERR_FILENO + 1, (const int[]){ worker->wake, worker->output }, 2);
	snprintf(worker->output_path, sizeof(worker->output_path), "/proc/self/fd/%d",
		 worker->output);
	if (work(context, worker, &err) == 0)
		_exit(0);
	worker->status->err = err;
	_exit(EXIT_SYSFAULT);
}

static void reach(struct follow_worker *worker, enum worker_stage stage)
{
	worker->status->stage = stage;
	eventfd_write(worker->wake, 1);
}

int follow_worker_await_start(struct follow_worker *worker, struct attachment *attachment,
			      struct error *err)
{
	const char *label = attachment->target.label;

	reach(worker, WORKER_READY);
	/* A tracer must keep its target running meanwhile. */
	while (!worker->clock->start_ns) {
		enum attach_end end = attach_wait(attachment, clock_now() + START_POLL_INTERVAL);

		if (end == END_SIGNAL)
			return error_code(err, EINTR, "%s: interrupted", label);
		if (end == END_EXITED || end == END_RECREATED)
			return error_code(err, ESRCH, "%s: it has exited", label);
	}
	if (clock_now() >= follow_clock_deadline(worker->clock))
		return error_code(err, ETIME, "%s: the faults have ended", label);
	return 0;
}

void follow_worker_arm(struct follow_worker *worker, struct attachment *attachment)
{
	AUTO(pids_free) struct pids pids = { 0 };
	struct fault_start *start = &worker->rules->start;
	uint64_t elapsed = clock_now() - worker->clock->start_ns;

	start->delay_ns = start->delay_ns > elapsed ? start->delay_ns - elapsed : 0;
	attach_target_processes(&attachment->target, -1, &pids);
	attach_arm(attachment);
	worker->status->armed_ns = clock_now();
	worker->status->processes = pids.list.count + pids.unseen;
	reach(worker, WORKER_ARMED);
}

enum attach_end follow_worker_wait(struct follow_worker *worker, struct attachment *attachment)
{
	uint64_t deadline = follow_clock_deadline(worker->clock);
	enum attach_end end;

	while ((end = attach_wait(attachment, deadline)) == END_EMPTY)
		;
	return worker->status->end = end;
}

void follow_worker_disarmed(struct follow_worker *worker)
{
	reach(worker, WORKER_DISARMED);
}

void follow_worker_write_summary(const struct follow_worker *worker, struct json_object *summary)
{
	AUTO_FREE char *line = xformat("%s\n", json_line(summary));

	fd_write_all(worker->output, line, strlen(line));
}
