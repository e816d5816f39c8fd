/* The settings of one run of a target. A run is a list of phases, with any number of faults. */
#pragma once

#include "base/map.h"
#include "engine/engine.h"
#include "model/run_result.h"
#include "run/fault_set.h"
#include "run/service_link.h"
#include "sandbox/worker_cgroups.h"
#include "target/target.h"

/* The files that a run leaves in its scratch directory. */
#define RUN_STDOUT "stdout"
#define RUN_STDERR "stderr"
#define RUN_CHECK_OUTPUT "check"
#define RUN_RERUN_OUTPUT "rerun"

/* What is the same in all runs of a campaign. */
struct run_env {
	const struct target *target;
	struct limits limits;
	const struct worker_cgroups *cgroups;
	bool with_clients;		      /* the programs of the workload get faults too */
	bool with_loader, with_runtime;	      /* for a survey, as in struct plan_options */
	const struct strings *paths, *except; /* the same; may be NULL */
	bool is_test_suite;
	const char *hidden; /* the campaign's directory, if the target is not to see it */
	const char *kept;   /* the directory for the files of --keep; or NULL */
	enum engine_choice choice;
	struct engine *ebpf;	 /* NULL if eBPF is not to be used */
	uint64_t profile_ns;	 /* how long the slowest run took with every call recorded */
	struct map golden_sites; /* the stack ids of the plan's sites; empty in a replay */
	/* For a recheck: surveys give every site a trial, and trials have their `site_stack`. */
	bool names_sites;
};

struct timeouts {
	uint64_t total_ns;
	uint64_t disarm_after_ns; /* a request that waits this long ends the faults */
	uint64_t request_ns;	  /* a request that waits this long has timed out */
	uint64_t grace_ns;	  /* for a server to recover */
	uint64_t check_delay_ns;  /* between the end of the faults and the first check */
	uint64_t not_ready_ns;	  /* for a starting server that replies with errors; 0 for none */
	uint64_t scale;		  /* of the timeouts that CeitInspector's scripts state */
	bool detect_deadlock;	  /* stop waiting once no thread can ever wake */
	bool extend_if_sleeping;  /* give more time to a command that only sleeps */
};

/* What a run records. Process exits are always recorded. */
enum run_record {
	RECORD_STACKS = 1 << 0,	   /* of signals, faults and recorded calls; ptrace only */
	RECORD_FAULTS = 1 << 1,	   /* where each fault first fires */
	RECORD_CALLS = 1 << 2,	   /* every call, for the extension's `observe` */
	RECORD_AFTERMATH = 1 << 3, /* the calls before and after the first fault */
	RECORD_INPUTS = 1 << 4,	   /* the files that any program of the run uses; ptrace only */
	/* These need ptrace too. Each of the last four needs the first. */
	RECORD_FILES = 1 << 5,	      /* the operations on files, so that they can be lost */
	RECORD_FILE_DETAILS = 1 << 6, /* see struct file_history */
	RECORD_FILE_STACKS = 1 << 7,
	RECORD_CUTS = 1 << 8,	       /* the sites that change files */
	RECORD_RECOVERY_CUTS = 1 << 9, /* those of the rerun or the restart instead */
	/* Stacks start at the first fault, and the run ends once the target is back on its usual
	 * path. */
	RECORD_ERROR_PATH = 1 << 10,
	RECORD_LINES =
		1 << 11, /* the lines of Rust's frames, whose program may not outlast the run */
};

/* What the init asks of its worker, which alone can compare files with the machine's. */
enum run_question {
	ASK_SET_UP = 1, /* the files as they are now count as the old ones */
	ASK_RERUN,	/* they are the run's result; the answer is an enum rerun_need */
	ASK_RERUN_DONE, /* they are the rerun's result */
	ASK_DEBUG,	/* run the debugger on the thread that run_stats names */
};

/* Golden runs that show what else is right, besides the result of one whole run. */
enum run_variant {
	RUN_AS_USUAL,
	RUN_TWICE, /* the command is rerun */
	RUN_IDLE,  /* the command, or a server's workload, is left out */
};

struct failure_log;
struct golden_runs;
struct phase_context;
struct run;

/* One part of a run. It runs in the sandbox's init, and fails only on an error of sysfault's. */
struct phase {
	const char *name;
	int (*run)(struct phase_context *context, struct error *err);
};

/* Lets a caller record data of its own type in the init, and get it back in the run_result. */
struct run_extension {
	const struct codec *codec; /* of that data, which starts zeroed; NULL for none */
	const void *input;	   /* for the caller's phases to read */
	/* Gets the events until the faults end. May be NULL. */
	void (*observe)(void *data, const struct event *event);
	bool observes_to_end; /* it gets the later events too */
	const char
		*only_calls; /* that ptrace records with RECORD_CALLS, as in a rule; NULL for all */

	/* Any of the rest may be NULL. */

	/* Runs before the first phase. */
	int (*open)(struct run *run, struct error *err);
	/* Runs in each new process of the target, and in each helper that gets faults. */
	void (*before_exec)(void);
	/* Makes a fault that is no rule take effect, when its trigger comes. */
	int (*apply)(struct phase_context *context, size_t fault, struct error *err);
	/* What has become of such a fault so far. */
	struct rule_counts (*count)(const struct run *run, size_t fault);
	/* Ends such faults. */
	void (*end)(struct run *run);
};

struct run_spec {
	const struct run_env *env;
	size_t workload;
	const struct phase *const *phases; /* ends with NULL */
	struct fault_set *faults;
	struct timeouts timeouts;
	unsigned record; /* enum run_record */
	enum run_engine {
		RUN_ON_PTRACE,
		RUN_ON_EBPF,
		RUN_UNTRACED, /* for a `prefix` that injects the faults itself */
	} engine;
	const struct strings *prefix; /* goes before the target's command; may be NULL */
	struct run_extension extension;

	enum run_variant variant;
	const struct golden_runs *golden;
	const struct run_result *usual; /* the first of those; NULL if there is none yet */
	/* Called in the worker, with the files that a command has left. May be NULL. */
	enum rerun_need (*needs_rerun)(const struct golden_runs *golden,
				       const struct file_set *left);
	bool reruns_only_failures; /* whatever `needs_rerun` says of a command that succeeded */
	const char *extract;	   /* a directory for the files that the faults leave; or NULL */
	const char *keep_as;	   /* the run's name in the directory of kept files; or NULL */

	/* If not NULL, all programs are traced, a phase may fail, and this gets the failed calls.
	 */
	struct failure_log *failures;

	bool debug;	     /* the run ends in a debugger, once its last fault has fired */
	bool compare_files;  /* collect the files that the run changed */
	bool reconnect;	     /* retry a request once if the server closed the connection */
	bool collect_output; /* keep what checks print, and the error replies */
	unsigned pid_offset; /* pids to skip, so that golden runs show which numbers are pids */
	uint32_t golden_fd_count; /* of an idle server; 0 if unknown */
	uint64_t data_limit;	  /* RLIMIT_DATA of the target; 0 for none */
};

/* What a worker lends to the init of each run. */
struct run_resources {
	size_t slot;		 /* the worker's index among the cgroups */
	struct run_stats *stats; /* in shared memory */
	int prepare_tar_fd;	 /* keeps what the target's "prepare" made, from run to run */
	int build_tar_fd;	 /* the same for a test suite's compiled files */
	int channel;		 /* to the worker, for an enum run_question */
	int details_fd; /* for the run_details, failed calls and extension's data, a line each */
	int store;	/* as in struct sandbox_inside */
	uint64_t copied_bytes;	     /* of those in the store, how many the run did not write */
	const char *refusable_calls; /* see copy_plan.h */
	const struct service_link *services; /* one for each of the target's */
	bool has_saved_services;	     /* an earlier run has set them up */
	const struct port_map *ports;	     /* NULL unless an earlier run has found the server's */
};
