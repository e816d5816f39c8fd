/* One run of a target, as the init of a sandbox carries it out. */
#pragma once

#include "engine/engine.h"
#include "model/run_result.h"
#include "sandbox/worker_cgroups.h"
#include "target/target.h"

/* What stays the same throughout a campaign. */
struct run_env {
	const struct target *target;
	struct limits limits;
	const struct worker_cgroups *cgroups;
	bool with_clients;  /* the workload's own programs get faults too */
	bool of_config;	    /* its trials have mutants, not faults */
	const char *hidden; /* the campaign's folder, if the target is not to see it */
	enum engine_choice choice;
	struct engine *ebpf; /* NULL if it is not to be used */
	uint64_t profile_ns; /* how long the slowest run took with every call watched */
};

struct timeouts {
	uint64_t total;
	uint64_t patience; /* with a request, before the faults are ended for its sake */
	uint64_t answer;   /* before a request counts as never answered */
	uint64_t grace;
	uint64_t settle;	 /* between the end of the faults and the first check */
	bool detect_deadlock;	 /* stop waiting once nothing can happen by itself */
	bool extend_if_sleeping; /* give more time to a command that only sleeps */
	uint64_t not_ready_ns; /* for a server that answers, but not as a ready one; 0 for no limit
				*/
	uint64_t scale;	       /* of the times that scripts have */
};

struct step_runner;

struct run_spec {
	int (*run_config)(struct step_runner *script, struct error *err);
	const struct run_env *setup;
	size_t slot, workload;
	enum {
		WATCH_DEATHS,
		WATCH_FAULT,	/* also where the first fault fires */
		WATCH_STORY,	/* also what follows it, call by call */
		WATCH_PROFILE,	/* every call's site */
		WATCH_FAILURES, /* which calls fail by themselves */
		WATCH_NOTHING,	/* no engine at all */
	} watch;
	bool use_ebpf;
	struct ruleset *rules;
	const struct strings *prefix; /* goes before the target's command; may be NULL */
	struct timeouts timeouts;
	unsigned pid_offset;  /* used up first, so that golden runs show which numbers are pids */
	uint32_t descriptors; /* how many an idle server usually holds; 0 if that is not known */
	struct json_object *mutant;	  /* its spec; or NULL */
	struct json_object *golden_steps; /* how the scripts went with no mutant; or NULL */
	uint64_t data_limit;	 /* that one process of the target may map; 0 for no limit */
	int prepared;		 /* a file that keeps what "prepare" made, from run to run */
	struct run_stats *stats; /* shared with the caller */
	int details;		 /* a file for the JSON of struct run_recorder */
};

/* The files that a run leaves in its scratch folder. */
#define RUN_STDOUT "stdout"
#define RUN_STDERR "stderr"

/* The body of a sandbox run, with a struct run_spec. */
int run_main(void *play, int scratch, struct error *err);
