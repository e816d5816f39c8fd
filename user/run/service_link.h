/* The messages between a run and the process that keeps one of its services. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

/* Each request gets one reply. */
enum service_request {
	SERVICE_SET_UP,		  /* run its "setup" on the machine's files */
	SERVICE_SET_UP_AND_START, /* the same, and then start it */
	SERVICE_SAVE, /* stop it cleanly; every later start has the files that it leaves */
	SERVICE_START,
	SERVICE_END, /* kill it; the reply fails if anything has since the last such request */
};

struct service_message {
	enum service_request request; /* in a reply, the one that it answers */
	int result;
	struct error err;
};

/* What the target's sandbox shows of a service that has started, as mounts that are not attached.
 */
enum shared_mount {
	SHARED_DIRECTORY,
	SHARED_SOCKET,
	SHARED_COUNT
};

/* Each is -1 if there is none. */
struct shared_mounts {
	int of[SHARED_COUNT];
};

#define NO_SHARED_MOUNTS ((struct shared_mounts){ { -1, -1 } })

struct service_link {
	pid_t keeper;
	int socket;
};

/* `mounts` may be NULL. Both return false if the other side is gone. */
bool service_send(int socket, const struct service_message *message,
		  const struct shared_mounts *mounts);
bool service_receive(int socket, struct service_message *message, struct shared_mounts *mounts);
/* Sends a request, and waits for its reply. */
int service_ask(const struct service_link *link, enum service_request request,
		struct shared_mounts *mounts, struct error *err);
void shared_mounts_close(struct shared_mounts *mounts);
