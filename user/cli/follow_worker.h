/*
 * A worker of follow.h: a child process that attaches to one instance, as sysfault does to a single
 * target. It writes its output to a pipe, and the last line there is its summary.
 */
#pragma once

#include "cgroup/instances.h"
#include "session/attach.h"

enum worker_stage {
	WORKER_OPENING,
	WORKER_READY, /* attached, and waiting for the start */
	WORKER_ARMED,
	WORKER_DISARMED,
	WORKER_GONE,
};

/* In memory that the parent and all workers share. */
struct follow_clock {
	_Atomic uint64_t start_ns; /* when the first instances were all ready; 0 until then */
	uint64_t duration;	   /* of the faults, from then on; 0 for no limit */
	uint64_t fault_ids;
};

/* In memory that one worker shares with the parent. The worker sets `stage` last. */
struct worker_status {
	_Atomic enum worker_stage stage;
	uint64_t armed_ns;
	size_t processes;
	enum attach_end end;
	struct error err; /* if it has failed */
};

struct follow_worker {
	const struct attach_instance *instance;
	struct ruleset *rules; /* this process's own copy */
	struct follow_clock *clock;
	struct worker_status *status;
	int wake;   /* an eventfd, which tells the parent of a new stage */
	int output; /* the pipe */
	char output_path[32];
	bool is_first; /* so it speaks for all where they would say the same */
};

/* Attaches to `worker->instance`. Returns -1 and fills `err` if it cannot. */
typedef int follow_work(void *context, struct follow_worker *worker, struct error *err);

/* NEVER before the start, and without a duration. */
uint64_t follow_clock_deadline(const struct follow_clock *clock);

/* In a new child of `parent`, whose termination signals are blocked. */
_Noreturn void follow_worker_run(struct follow_worker *worker, pid_t parent, follow_work *work,
				 void *context);

/* These are the steps of the work. The first fails if the target or sysfault ends meanwhile. */
int follow_worker_await_start(struct follow_worker *worker, struct attachment *attachment,
			      struct error *err);
void follow_worker_arm(struct follow_worker *worker, struct attachment *attachment);
enum attach_end follow_worker_wait(struct follow_worker *worker, struct attachment *attachment);
/* Once no more faults can fire. */
void follow_worker_disarmed(struct follow_worker *worker);
/* For output that is text, and so does not end with one. */
void follow_worker_write_summary(const struct follow_worker *worker, struct json_object *summary);
