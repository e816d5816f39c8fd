#include "session/spawn.h"

#include "base/file.h"
#include "base/process.h"

#include <sys/socket.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct failure {
	enum {
		IN_PREPARE,
		IN_ENGINE,
		IN_EXEC
	} stage;
	int code;
};

static _Noreturn void child_fail(int report, struct failure failure)
{
	(void)fd_write_all(report, &failure, sizeof(failure));
	if (failure.stage != IN_EXEC)
		_exit(EXIT_SYSFAULT);
	_exit(failure.code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static _Noreturn void exec_child(const struct loop *loop, const struct spawn *spawn, int report)
{
	struct engine *engine = spawn->engine;
	char go = 0;

	if (spawn->prepare && spawn->prepare(spawn->context) < 0)
		child_fail(report, (struct failure){ IN_PREPARE, errno });
	if (engine && engine_is_tracer(engine) && TEMP_FAILURE_RETRY(read(report, &go, 1)) != 1)
		_exit(EXIT_SYSFAULT);
	if (engine && engine_pre_exec(engine) < 0)
		child_fail(report, (struct failure){ IN_ENGINE, errno });
	loop_restore(loop);
	execvp(spawn->argv[0], spawn->argv);
	child_fail(report, (struct failure){ IN_EXEC, errno });
}

/* A child that has gone already says why in its report. */
static int trace_and_release(struct engine *engine, pid_t pid, int socket, struct error *err)
{
	if (engine_add_child(engine, pid, err) < 0)
		return -1;
	if (send(socket, "", 1, MSG_NOSIGNAL) < 0 && errno != EPIPE)
		return error_sys(err, "cannot let the traced process go on");
	return 0;
}

int spawn_start(const struct loop *loop, const struct spawn *spawn, struct child *out,
		struct error *err)
{
	struct engine *engine = spawn->engine;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket pair");
	AUTO_FD int ours = pair[0];
	AUTO_FD int theirs = pair[1];
	pid_t pid = process_clone(0, SIGCHLD, spawn->cgroup ? spawn->cgroup->fd : -1);

	if (pid == 0) {
		fd_close(&ours);
		exec_child(loop, spawn, theirs);
	}
	if (pid < 0)
		return error_sys(err, "cannot start a process for %s", spawn->argv[0]);
	if (engine && engine_is_tracer(engine) && trace_and_release(engine, pid, ours, err) < 0) {
		kill(pid, SIGKILL);
		process_reap(pid);
		return -1;
	}
	*out = (struct child){ .pid = pid, .report = TAKE_FD(ours) };
	return 0;
}

int spawn_finish(struct child *child, const char *program, struct error *err)
{
	AUTO_FD int report = TAKE_FD(child->report);
	struct failure failure;

	if (recv(report, &failure, sizeof(failure), MSG_DONTWAIT) != sizeof(failure))
		return 0;
	errno = failure.code;
	if (failure.stage == IN_PREPARE)
		return error_sys(err, "cannot prepare to run %s", program);
	if (failure.stage == IN_ENGINE)
		return error_sys(err, "cannot install the seccomp filter");
	if (failure.code == ENOENT && !strchr(program, '/'))
		error_fill(err, ENOENT, "%s: command not found", program);
	else
		error_fill_errno(err, "cannot run %s", program);
	if (failure.code == ENOENT && strchr(program, ' '))
		error_advise(err, "give the command's words apart, with no quotes around them all; "
				  "for a pipe or a redirection, use sh -c '...'");
	return -1;
}
