#include "experiment/worker.h"

#include "base/file.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

int workers_open(struct workers *workers, struct error *err)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGTTOU, 0 };

	workers->ready = epoll_create1(EPOLL_CLOEXEC);
	if (workers->ready < 0)
		return error_sys(err, "cannot watch the experiment's processes");
	return loop_open(&workers->loop, signals, err);
}

int workers_watch(struct workers *workers, int fd)
{
	return epoll_ctl(workers->ready, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ .events = EPOLLIN });
}

/* Ctrl-Z is ignored, since nobody would watch the probes. nohup's choice is respected. */
int workers_wait(struct workers *workers, uint64_t deadline)
{
	struct pollfd ready = { .fd = workers->ready, .events = POLLIN };
	const struct loop_event event = loop_wait(&workers->loop, &ready, deadline);
	struct sigaction action = { 0 };

	if (event.kind != LOOP_SIGNAL || event.signal == SIGTSTP || event.signal == SIGTTOU)
		return 0;
	sigaction(event.signal, NULL, &action);
	return event.signal == SIGHUP && action.sa_handler == SIG_IGN ? 0 : event.signal;
}

void workers_close(struct workers *workers)
{
	if (workers->ready > 0)
		fd_close(&workers->ready);
	loop_close(&workers->loop);
}

int worker_fork(struct workers *workers, const char *name, struct worker *out, struct error *err)
{
	int ends[2];

	out->socket = -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_sys(err, "cannot start a %s", name);
	AUTO_FD int ours = ends[0], theirs = ends[1];

	fflush(NULL);
	pid_t pid = fork();

	if (pid == 0) {
		setsid();
		prctl(PR_SET_NAME, name);
		out->socket = TAKE_FD(theirs);
		fd_close(&ours);
		fd_close_others(STDERR_FILENO + 1, &out->socket, 1);
		return 1;
	}
	if (pid < 0 || workers_watch(workers, ours) < 0)
		return error_sys(err, "cannot start a %s", name);
	out->socket = TAKE_FD(ours);
	return 0;
}

bool worker_send(const struct worker *worker, const void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(send(worker->socket, message, size, MSG_NOSIGNAL)) >= 0;
}

void *worker_receive(struct workers *workers, struct worker *worker)
{
	if (worker->socket < 0)
		return NULL;
	ssize_t size = recv(worker->socket, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);

	/* A worker that left a message unread is reported as a reset, before its own messages. */
	if (size < 0 && errno == ECONNRESET)
		return worker_receive(workers, worker);
	if (size > 0) {
		AUTO_FREE char *message = xcalloc(size + 1, 1);

		if (recv(worker->socket, message, size, 0) == size)
			return TAKE(message);
	}
	if (size == 0) {
		epoll_ctl(workers->ready, EPOLL_CTL_DEL, worker->socket, NULL);
		fd_close(&worker->socket);
	}
	return NULL;
}

void worker_dismiss(const struct worker *worker)
{
	if (worker->socket >= 0)
		shutdown(worker->socket, SHUT_WR);
}
