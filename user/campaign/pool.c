#include "campaign/pool.h"

#include "base/file.h"
#include "base/process.h"
#include "campaign/worker.h"

#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Messages are lines of JSON, and the two sides take turns. */
static int send_message(int socket, struct json_object *message)
{
	AUTO_FREE char *line = xformat("%s\n", json_line(message));

	for (size_t done = 0, length = strlen(line); done < length;) {
		ssize_t sent =
			TEMP_FAILURE_RETRY(send(socket, line + done, length - done, MSG_NOSIGNAL));

		if (sent < 0)
			return -1;
		done += sent;
	}
	return 0;
}

/* NULL if the other side is gone. */
static struct json_object *receive_message(int socket)
{
	AUTO(text_free) struct text line = { 0 };
	char buffer[65536];

	while (!line.length || line.bytes[line.length - 1] != '\n') {
		ssize_t got = TEMP_FAILURE_RETRY(recv(socket, buffer, sizeof(buffer), 0));

		if (got <= 0)
			return NULL;
		text_append(&line, buffer, got);
	}
	return json_tokener_parse(line.bytes);
}

static void work(const struct run_env *setup, size_t slot, int socket, pid_t parent)
{
	AUTO(runner_close) struct runner runner;
	struct error err = { 0 };
	int opened = runner_open(&runner, setup, slot, &err);

	/* After the user namespace, which would clear it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent) {
		AUTO_JSON struct json_object *task = receive_message(socket);
		AUTO_JSON struct json_object *result = json_new_object();

		if (!task)
			return;
		if (opened < 0 || worker_do(&runner, task, result, &err) < 0) {
			json_put_string(result, "error", err.message);
			json_put_string(result, "hint", err.hint);
		}
		send_message(socket, result);
	}
}

static int start_worker(struct pool *pool, const struct run_env *setup, struct error *err)
{
	pid_t parent = getpid();
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket pair");
	AUTO_FD int ours = pair[0];
	AUTO_FD int theirs = pair[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_sys(err, "cannot start a worker");
	if (pid > 0) {
		*VEC_ADD(&pool->workers) =
			(struct pool_worker){ .pid = pid, .socket = TAKE_FD(ours) };
		return 0;
	}
	/* Out of the terminal's reach: Ctrl-C is for the campaign to act on. */
	setpgid(0, 0);
	sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
	fd_close(&ours);
	VEC_EACH(worker, &pool->workers)
		fd_close(&worker->socket);
	/* Or each trial's init would merge the same small chunks, copying the page of each. */
	mallopt(M_MXFAST, 0);
	work(setup, pool->workers.count, theirs, parent);
	exit(0);
}

int pool_open(struct pool *pool, const struct run_env *setup, size_t count, struct error *err)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t wanted;

	sigemptyset(&wanted);
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		struct sigaction action;

		if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&wanted, endings[i]);
	}
	pool->signals = signalfd(-1, &wanted, SFD_CLOEXEC);
	if (pool->signals < 0)
		return error_sys(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &wanted, &pool->old_mask);
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	while (pool->workers.count < count)
		if (start_worker(pool, setup, err) < 0)
			return -1;
	return 0;
}

static int assign(struct pool_worker *worker, const struct task_source *source, struct error *err)
{
	if (source->next(source->context, &worker->task, err) < 0)
		return -1;
	if (worker->task && send_message(worker->socket, worker->task) < 0)
		return error_sys(err, "cannot reach a worker");
	return 0;
}

static int collect(struct pool_worker *worker, const struct task_source *source, struct error *err)
{
	AUTO_JSON struct json_object *result = receive_message(worker->socket);
	AUTO_JSON struct json_object *task = TAKE(worker->task);

	if (!result)
		return error_set(err, "a worker died");
	if (json_child(result, "error")) {
		error_fill(err, EIO, "%s", json_text(result, "error"));
		return error_hint(err, "%s", json_text(result, "hint"));
	}
	/* The next task first, so that the worker does not wait for the store. */
	if (assign(worker, source, err) < 0)
		return -1;
	return source->done(source->context, task, result, err);
}

static int interrupted(const struct pool *pool, struct error *err)
{
	struct signalfd_siginfo info = { .ssi_signo = SIGINT };

	if (read(pool->signals, &info, sizeof(info)) < 0)
		return error_sys(err, "cannot read a signal");
	return error_code(err, -(int)info.ssi_signo, "interrupted");
}

int pool_run(struct pool *pool, struct task_source source, struct error *err)
{
	size_t count = pool->workers.count;
	AUTO_FREE struct pollfd *fds = xcalloc(count + 1, sizeof(*fds));

	VEC_EACH(worker, &pool->workers)
		if (assign(worker, &source, err) < 0)
			return -1;
	for (;;) {
		bool busy = false;

		for (size_t i = 0; i < count; i++) {
			const struct pool_worker *worker = &pool->workers.items[i];

			fds[i] = (struct pollfd){ .fd = worker->task ? worker->socket : -1,
						  .events = POLLIN };
			busy |= worker->task != NULL;
		}
		fds[count] = (struct pollfd){ .fd = pool->signals, .events = POLLIN };
		if (!busy)
			return 0;
		if (TEMP_FAILURE_RETRY(poll(fds, count + 1, -1)) < 0)
			return error_sys(err, "cannot wait for the workers");
		if (fds[count].revents)
			return interrupted(pool, err);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents && collect(&pool->workers.items[i], &source, err) < 0)
				return -1;
	}
}

struct task_list {
	struct json_object *tasks;
	size_t taken;
	struct task_source inner;
};

static int next_listed(void *context, struct json_object **task, UNUSED struct error *err)
{
	struct task_list *list = context;

	*task = json_object_get(json_at(list->tasks, list->taken++));
	return 0;
}

static int done_listed(void *context, struct json_object *task, struct json_object *result,
		       struct error *err)
{
	const struct task_list *list = context;

	return list->inner.done(list->inner.context, task, result, err);
}

int pool_run_all(struct pool *pool, struct json_object *tasks, struct task_source source,
		 struct error *err)
{
	struct task_list list = { tasks, 0, source };

	return pool_run(pool, (struct task_source){ next_listed, done_listed, &list }, err);
}

void pool_close(struct pool *pool)
{
	VEC_EACH(worker, &pool->workers) {
		if (worker->task)
			kill(worker->pid, SIGKILL);
		json_object_put(worker->task);
		fd_close(&worker->socket);
	}
	VEC_EACH(worker, &pool->workers)
		process_reap(worker->pid);
	VEC_FREE(&pool->workers);
	if (pool->signals > 0) {
		fd_close(&pool->signals);
		sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
	}
}
