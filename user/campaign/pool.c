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

/*
 * Messages are lines of JSON, and the two sides take turns. A failure ends the connection, so that
 * neither side waits for the other, and the task fails as if its worker had died.
 */
static void send_message(int socket, const struct codec *codec, const void *message)
{
	AUTO_FREE char *json = codec_print(codec, message);
	AUTO_FREE char *line = xformat("%s\n", json);

	for (size_t done = 0, length = strlen(line); done < length;) {
		ssize_t sent =
			TEMP_FAILURE_RETRY(send(socket, line + done, length - done, MSG_NOSIGNAL));

		if (sent < 0) {
			shutdown(socket, SHUT_RDWR);
			return;
		}
		done += sent;
	}
}

/* Returns false if the other side is gone. */
static bool receive_line(int socket, struct text *line)
{
	char buffer[65536];

	while (!line->length || line->bytes[line->length - 1] != '\n') {
		ssize_t got = TEMP_FAILURE_RETRY(recv(socket, buffer, sizeof(buffer), 0));

		if (got <= 0)
			return false;
		text_append(line, buffer, got);
	}
	return true;
}

static void work(const struct run_env *env, size_t slot, int socket, pid_t parent)
{
	AUTO(runner_close) struct runner runner;
	AUTO(scenarios_free) struct scenarios scenarios = { .runner = &runner };
	struct error err = { 0 };
	int opened = runner_open(&runner, env, slot, &err);

	/* After entering the user namespace, which would clear it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (getppid() == parent) {
		AUTO(task_free) struct task task = { 0 };
		AUTO(task_result_free) struct task_result result = { 0 };
		AUTO(text_free) struct text line = { 0 };

		if (!receive_line(socket, &line))
			return;
		codec_parse_any_size(&task_codec, line.bytes, &task);
		if (opened < 0)
			result = (struct task_result){ TASK_FATAL, xstrdup(err.message),
						       .hint = xstrdup(err.hint) };
		else
			worker_handle_task(&scenarios, &task, &result);
		send_message(socket, &task_result_codec, &result);
	}
}

static int start_worker(struct pool *pool, struct pool_worker *new, struct error *err)
{
	pid_t parent = getpid();
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot make a socket pair");
	AUTO_FD int ours = pair[0];
	AUTO_FD int theirs = pair[1];
	fflush(NULL);
	pid_t pid = fork();

	if (pid < 0)
		return error_sys(err, "cannot start a worker");
	if (pid > 0) {
		new->pid = pid;
		new->socket = TAKE_FD(ours);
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
	work(pool->env, new - pool->workers.items, theirs, parent);
	exit(0);
}

int pool_open(struct pool *pool, const struct run_env *env, size_t count, struct error *err)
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
	pool->env = env;
	while (pool->workers.count < count)
		*VEC_ADD(&pool->workers) = (struct pool_worker){ .socket = -1 };
	VEC_EACH(worker, &pool->workers)
		if (start_worker(pool, worker, err) < 0)
			return -1;
	return 0;
}

static int assign(struct pool *pool, struct pool_worker *worker, const struct task_feed *feed,
		  struct error *err)
{
	int found = worker->busy ? 0 : feed->next(feed->context, &worker->task, err);

	if (found <= 0)
		return found;
	if (!worker->pid && start_worker(pool, worker, err) < 0)
		return -1;
	worker->busy = true;
	send_message(worker->socket, &task_codec, &worker->task);
	return 0;
}

static struct task_result reap_dead(struct pool_worker *worker)
{
	fd_close(&worker->socket);
	kill(worker->pid, SIGKILL);
	AUTO_FREE char *ending = wait_status_text(process_reap(worker->pid));

	worker->pid = 0;
	return (struct task_result){ .status = TASK_FAILED,
				     .message = xformat("a worker died (%s)", ending) };
}

static int collect(struct pool *pool, struct pool_worker *worker, const struct task_feed *feed,
		   struct error *err)
{
	AUTO(task_result_free) struct task_result result = { 0 };
	AUTO(task_free) struct task task = worker->task;
	AUTO(text_free) struct text line = { 0 };
	bool alive = receive_line(worker->socket, &line);

	worker->task = (struct task){ 0 };
	worker->busy = false;
	if (!alive)
		result = reap_dead(worker);
	/* The next task first, so that the worker waits neither for the parser nor for the store.
	 */
	if (assign(pool, worker, feed, err) < 0)
		return -1;
	if (alive)
		codec_parse_any_size(&task_result_codec, line.bytes, &result);
	if (result.status == TASK_FATAL)
		return task_result_check(&result, err);
	return feed->done(feed->context, &task, &result, err);
}

static int interrupted(const struct pool *pool, struct error *err)
{
	struct signalfd_siginfo info = { .ssi_signo = SIGINT };

	if (read(pool->signals, &info, sizeof(info)) < 0)
		return error_sys(err, "cannot read a signal");
	return error_code(err, -(int)info.ssi_signo, "interrupted");
}

int pool_run(struct pool *pool, struct task_feed feed, struct error *err)
{
	size_t count = pool->workers.count;
	AUTO_FREE struct pollfd *fds = xcalloc(count + 1, sizeof(*fds));

	for (;;) {
		bool busy = false;

		for (size_t i = 0; i < count; i++) {
			struct pool_worker *worker = &pool->workers.items[i];

			if (assign(pool, worker, &feed, err) < 0)
				return -1;
			fds[i] = (struct pollfd){ .fd = worker->busy ? worker->socket : -1,
						  .events = POLLIN };
			busy |= worker->busy;
		}
		fds[count] = (struct pollfd){ .fd = pool->signals, .events = POLLIN };
		if (!busy)
			return 0;
		if (TEMP_FAILURE_RETRY(poll(fds, count + 1, -1)) < 0)
			return error_sys(err, "cannot wait for the workers");
		if (fds[count].revents)
			return interrupted(pool, err);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents &&
			    collect(pool, &pool->workers.items[i], &feed, err) < 0)
				return -1;
	}
}

struct list_feed {
	struct tasks *tasks;
	size_t taken;
	struct task_feed inner;
};

static int next_listed(void *context, struct task *out, UNUSED struct error *err)
{
	struct list_feed *feed = context;

	if (feed->taken == feed->tasks->list.count)
		return 0;
	*out = feed->tasks->list.items[feed->taken];
	feed->tasks->list.items[feed->taken++] = (struct task){ 0 };
	return 1;
}

static int done_listed(void *context, const struct task *task, struct task_result *result,
		       struct error *err)
{
	const struct list_feed *feed = context;

	return feed->inner.done(feed->inner.context, task, result, err);
}

int pool_run_all(struct pool *pool, struct tasks *tasks, struct task_feed feed, struct error *err)
{
	struct list_feed list = { tasks, 0, feed };

	return pool_run(pool, (struct task_feed){ next_listed, done_listed, &list }, err);
}

void pool_close(struct pool *pool)
{
	VEC_EACH(worker, &pool->workers) {
		if (worker->busy)
			kill(worker->pid, SIGKILL);
		task_free(&worker->task);
		fd_close(&worker->socket);
	}
	VEC_EACH(worker, &pool->workers)
		if (worker->pid)
			process_reap(worker->pid);
	VEC_FREE(&pool->workers);
	if (pool->signals > 0) {
		fd_close(&pool->signals);
		sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
	}
}
