/* The state of one run, in the sandbox's init. Nothing in it is freed, because the init soon exits.
 */
#pragma once

#include "run/account.h"
#include "run/failure_watch.h"
#include "run/recorder.h"
#include "sandbox/proc_scan.h"
#include "session/spawn.h"

#define POLL_INTERVAL (50 * MILLISECOND) /* for the limits and for deadlocks */

struct run_process {
	struct child child;
	bool running;
	int wait_status;
};

struct run {
	const struct run_spec *spec;
	const struct run_resources *resources;
	const struct target *target;
	struct run_stats *stats;
	int scratch, out, err;
	uint64_t port; /* where the server listens in this run */
	struct account account;
	bool changes_user; /* the programs run as `account`, and not as the caller */

	struct loop loop;
	struct engine *engine;		/* NULL with RUN_UNTRACED */
	struct call_set recorded_calls; /* if the engine is to record only some */
	struct run_recorder recorder;
	struct failure_watch failures;
	struct run_process main, helper; /* the target; the program of a step */
	struct proc_scan scan;
	uint64_t start, next_poll_ns, next_disk_poll_ns, memory_kills;

	bool *waiting;	   /* for each fault, whether its trigger is still to come */
	size_t rule_count; /* of the fault set; one more rule may follow, which counts timers */
	bool sees_timers;
	/* A hash of the blocked threads, and the first and last poll that gave that hash. */
	uint64_t blocked_state, blocked_from, blocked_until;

	struct file_watch *files;  /* with RECORD_FILES */
	uint64_t request;	   /* as in struct file_op */
	VEC(pid_t) set_up_groups;  /* the process groups that the set-up has left running */
	const struct fault *crash; /* the kill or power cut that has ended the target; or NULL */
	uint64_t silence_end;	   /* for a server, once a request waits for a silent service */
	struct strings service_mounts; /* where the files of services are shown */
	bool files_collected;	       /* ASK_RERUN was asked */
	bool armed;
	bool stopping; /* the server has been asked to stop */
	bool aborted; /* a limit was exceeded or a thread was stopped, so nothing more is awaited */
};

int run_open(struct run *run, const struct run_spec *spec, const struct run_resources *resources,
	     int scratch, struct error *err);
int run_open_engine(struct run *run, struct call_watcher watcher, struct error *err);
/* A file in the scratch directory, for a program's output. Returns -1 and sets errno. */
int run_make_stream(int scratch, const char *name);
