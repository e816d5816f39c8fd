/* A target: a program, how to start it, its workload and its checks. See docs/targets.md. */
#pragma once

#include "base/json_write.h"
#include "base/text.h"

#define TARGET_FORMAT "sysfault-target"
#define TARGET_VERSION 1

/* The strings that are const belong to the target's document. */
struct step {
	enum {
		STEP_SEND,
		STEP_RUN,
		STEP_SIGNAL,
		STEP_SLEEP
	} kind;
	const char *name; /* may be NULL */
	const char *send;
	struct strings argv;
	int signal;
	uint64_t sleep_ns;

	const char *expect, *error; /* patterns; may be NULL */
	const char *body;	    /* a file that the rest of the reply must equal; may be NULL */
	bool fresh;		    /* on a connection of its own, not the held one */
	bool until;		    /* tried again until it is ok */
	uint64_t repeat;
	const char
		*of; /* repeats for just the numbers that the step of this name had acknowledged */
};

struct steps {
	VEC(struct step) list;
};

struct workload {
	const char *name;
	struct steps steps;
};

struct target_file {
	const char *name;
	struct text content;
};

struct target {
	struct json_object *document; /* with its folders made absolute, so that it can be stored */
	const char *name;
	const char *root;   /* an unpacked image, or NULL */
	const char *folder; /* where it runs */
	const char *input;  /* a file for standard input, or NULL */
	struct strings writable, ignore, logs, environment;
	VEC(struct target_file) files;
	struct strings argv;
	uint64_t status; /* the exit status that means success */

	uint64_t port, grace_ns;
	struct steps setup, ready, checks, stop, after_restart;
	VEC(struct workload) workloads; /* never empty */
};

/* A target with readiness checks is a server; one without runs to its end. */
static inline bool target_is_server(const struct target *target)
{
	return target->ready.list.count > 0;
}

/* Takes over the document. `out` starts zeroed, and needs target_free even after a failure. */
int target_from_json(struct json_object *document, struct target *out, struct error *err);
void target_free(struct target *target);
