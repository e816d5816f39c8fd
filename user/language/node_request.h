/*
 * A call of one of Node's native functions, as node_preload.js tells of it. Each note is a JSON
 * object:
 *
 *   frames        [file, function, line, column] each. A note without them ends the request.
 *   id            of a request to the pool, within the thread. Without it, the thread itself calls.
 *   calls         the names of the system calls that the pool may make for it
 *   fd or paths   what those calls are about
 *   unsupported   why the script will tell nothing
 */
#pragma once

#include "base/json_read.h"
#include "language/language.h"

struct node_request {
	pid_t tid; /* of the thread that asked */
	struct backtrace stack;
	char *calls;
	struct strings paths;
	int fd;	       /* or -1 */
	char *fd_name; /* its link in /proc, since the number may be used again */
};

/* What a call on a thread of the pool is about. */
struct pool_call {
	const struct syscall *call;
	char *path; /* as the call spells it; NULL if it is about a descriptor */
	int fd;
	char *fd_name, *directory;
};

enum request_match {
	MATCH_NONE,
	MATCH_FILE,  /* the call's descriptor is of a file that the request names */
	MATCH_EXACT, /* both have the same path or descriptor */
};

struct node_request *node_request_new(struct json_object *note, pid_t tid);
/* Takes a struct node_request, or NULL. */
void node_request_free(void *value);

struct pool_call pool_call_read(const struct stopped_thread *thread);
void pool_call_free(struct pool_call *call);
enum request_match node_request_match(const struct node_request *request,
				      const struct pool_call *call);
