/*
 * A process that works for an experiment, and the socket to it. A worker ends when its socket
 * closes, so none outlives sysfault. No signal from the terminal reaches it.
 */
#pragma once

#include "session/loop.h"

/* What every worker is started from. Needs workers_close even after a failure. */
struct workers {
	struct loop loop;
	int ready; /* readable when the socket of any worker is */
};

struct worker {
	int socket; /* -1 once the worker has ended */
};

int workers_open(struct workers *workers, struct error *err);
/* Makes workers_wait return when `fd` is readable. Returns -1 and sets errno on failure. */
int workers_watch(struct workers *workers, int fd);
/* Waits for a message, a signal or the deadline. Returns a signal that asks to stop, or 0. */
int workers_wait(struct workers *workers, uint64_t deadline);
void workers_close(struct workers *workers);

/* Returns 1 in the worker, which has only its socket and the standard descriptors, and 0 here. */
int worker_fork(struct workers *workers, const char *name, struct worker *out, struct error *err);
/* Returns false if the other side has gone. */
bool worker_send(const struct worker *worker, const void *message, size_t size);
/* The next message, with a NUL after it, or NULL. Never waits, and closes a socket that has ended.
 */
void *worker_receive(struct workers *workers, struct worker *worker);
/* Tells the worker to end. Its last messages can still be received. */
void worker_dismiss(const struct worker *worker);
