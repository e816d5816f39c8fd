/*
 * Runs a function as the init of fresh mount, PID, IPC and UTS namespaces, on a view of the files
 * whose changes are thrown away. It keeps accidents in; it is no defence against a hostile program.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <sys/types.h>

/* What it points to must last as long as the sandbox. */
struct sandbox_settings {
	const char *root;		/* a folder to use as /, or NULL for the machine's own */
	const char *directory;		/* the current one inside */
	const struct strings *writable; /* without root, only these, `folder` and /tmp are */
	const char *hidden;		/* a folder that is to look empty, or NULL */
	uint64_t disk;			/* bytes that a run may write */
};

/* One mount of the sandbox's view. */
struct layer {
	char *source, *point;
	bool writable; /* an overlay, whose changes are in the scratch folder "upper<index>" */
	bool optional; /* if it cannot be had, go on */
};

struct sandbox {
	struct sandbox_settings settings;
	bool rootless;
	VEC(struct layer) layers; /* the root first */
	pid_t unreaped_init;	  /* the last run's init, which need not be waited for at once */
};

/*
 * Moves this process, for good, into a network namespace of its own with only the loopback; and
 * without root, into a user namespace. Each of its runs then uses those.
 */
int sandbox_open(struct sandbox *sandbox, const struct sandbox_settings *settings,
		 struct error *err);

struct sandbox_run {
	/* Runs as pid 1. `scratch` is a folder that the caller can read afterwards. */
	int (*body)(void *context, int scratch, struct error *err);
	void *context;
	uint64_t deadline; /* for the body, which should keep its own time */
};

/* Once it returns, no process of the run is left. The caller closes `*scratch`. */
int sandbox_run(struct sandbox *sandbox, const struct sandbox_run *run, int *scratch,
		struct error *err);
void sandbox_close(struct sandbox *sandbox);

/* In the body: signals all other processes of the sandbox; or kills and reaps them. */
void sandbox_signal_others(int signal);
void sandbox_kill_others(void);
