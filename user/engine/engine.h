/*
 * An engine fails the calls of a target and records what it does. Either half works alone: with no
 * rules it only records, and with nothing to record it only injects.
 */
#pragma once

#include "cgroup/attach_target.h"
#include "model/event.h"
#include "model/ruleset.h"
#include "stats_abi.h"

/* What an engine must be ready for. Opening one is slow, and arming it is not. */
struct engine_config {
	struct call_set calls; /* that rules will name */
	bool all_calls;	       /* it is of no use unless it has room for them all */
	size_t max_rules;      /* on one call */
	unsigned record;       /* enum sf_record */
	/* One cgroup for each target that runs at the same time; NULL if none could be made. */
	const struct cgroup *cgroups;
	size_t slot_count;
	const struct attach_target *subject; /* a target that is running already; or NULL */
};

/* One run of one target. What it points to must last until the next job, or the engine's end. */
struct engine_run {
	const struct ruleset *rules;
	unsigned record;
	struct event_sink sink;
	size_t slot;
};

struct engine {
	const struct engine_ops *ops;
	const char *name;	    /* "ebpf" or "ptrace" */
	const char *hook;	    /* of eBPF; or NULL */
	struct sf_program *program; /* the job's rules and counts, once armed */
	struct sf_stats *stats;	    /* if it keeps one; see SF_RECORD_STATS */
	int fd;			    /* readable when work() is overdue; or -1 */
};

/* The functions after `arm` may be NULL, except `close`. */
struct engine_ops {
	/* Fails, saying why, if the engine cannot carry out the rule. */
	int (*accepts)(const struct engine *engine, const struct rule *rule, struct error *err);
	/* The faults go live when the job's first process execs. */
	int (*load)(struct engine *engine, const struct engine_run *run, struct error *err);
	/* Takes on a running target in place of a child. The faults then wait for engine_arm. */
	int (*attach)(struct engine *engine, const struct attach_target *subject,
		      struct error *err);
	/* Starts to let go of a running target. */
	void (*detach)(struct engine *engine);
	/* Whether no thread is being attached, detached or delayed, or has a fault pending. */
	bool (*is_idle)(const struct engine *engine);
	/* Waits for the faults that other processors are deciding on just now. */
	void (*sync)(struct engine *engine);
	/* A new child of ours belongs to the job. It waits until this returns. */
	int (*add_child)(struct engine *engine, pid_t pid, struct error *err);
	/* In that child, as the last thing before its exec. Returns -1 and sets errno. */
	int (*pre_exec)(struct engine *engine);
	/* Sees each result of waitpid. Returns whether the caller should see it too. */
	bool (*handle_wait)(struct engine *engine, pid_t pid, int wait_status);
	/* Does what is due, and returns when to call it again. */
	uint64_t (*poll)(struct engine *engine);
	/* Stops a thread of the job for good, and returns its stack; or NULL. */
	const struct stack *(*stop_and_unwind)(struct engine *engine, pid_t tid);
	void (*close)(struct engine *engine);
};

enum engine_choice {
	ENGINE_AUTO,
	ENGINE_PTRACE,
	ENGINE_EBPF,
	ENGINE_OVERRIDE,
	ENGINE_FMODRET,
	ENGINE_LSM,
};

int engine_choice_parse(const char *text, enum engine_choice *out, struct error *err);
const char *engine_choice_name(enum engine_choice choice);

/* Makes the faults on an attached target live. */
void engine_arm(struct engine *engine);
bool engine_is_idle(const struct engine *engine);
/* Whether every rule has a count=, and has reached it. */
bool engine_counts_reached(const struct engine *engine, const struct ruleset *rules);
/* No call that starts after this returns gets a fault. Recording goes on. */
void engine_disarm(struct engine *engine);
/* The same, and the counts of faults are final then. On eBPF that takes some milliseconds. */
void engine_disarm_sync(struct engine *engine);
/* Delivers the events that are waiting. */
void engine_flush(struct engine *engine);
uint64_t engine_fired(const struct engine *engine, size_t rule);
uint64_t engine_fired_total(const struct engine *engine, const struct ruleset *rules);
void engine_close(struct engine *engine);
DEFINE_AUTO(struct engine *, engine_close)
