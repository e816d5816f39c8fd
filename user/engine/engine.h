/*
 * An engine injects faults into a target's system calls and records what the target does. With no
 * rules it only records, and with nothing to record it only injects. Code outside the engines uses
 * the functions below, never `ops` or `program`.
 */
#pragma once

#include "cgroup/attach_target.h"
#include "model/event.h"
#include "model/ruleset.h"
#include "stats_abi.h"

#include <signal.h>

/* What an engine must support. Opening an engine is slow; loading rules into it is fast. */
struct engine_config {
	struct call_set calls; /* the calls that rules will name */
	bool all_calls;	       /* fail unless every one of `calls` can be hooked */
	size_t max_rules;      /* on one call */
	unsigned record;       /* enum sf_record */
	unsigned features;     /* enum sf_feature; see ruleset_features */
	/* One cgroup for each concurrent target; NULL if none could be created. */
	const struct cgroup *cgroups;
	size_t slot_count;
	const struct attach_target *target; /* a target that is already running; or NULL */
	bool without_rates;		    /* SF_RECORD_STATS watches no call */
	size_t sampled_rules; /* with SF_RECORD_SOCKETS: how many rules act on packets */
};

enum call_watch {
	WATCH_IGNORE,
	WATCH_RESULT,
	/* No other watched call starts until this one returns, so it must never block. */
	WATCH_ALONE,
};

/* Sees calls while their thread is stopped, before and after they run. Only a tracer has one. */
struct call_watcher {
	const struct call_set *calls; /* NULL for no watcher */
	/* `length` is how many bytes the call asks to move. The event has any rule that fires. */
	enum call_watch (*enter)(void *context, const struct event *call, uint64_t length);
	/* For each call that `enter` did not ignore, even if its thread dies first. */
	void (*leave)(void *context, const struct event *call);
	void *context;
	/*
	 * For every thread's exec, signal and exit; may be NULL. A signal has `info`, unless it has
	 * just stopped the thread.
	 */
	void (*notice)(void *context, const struct event *event, const siginfo_t *info);
};

/* What a tracer adds to native stacks; see language/source_stacks.h. */
enum stack_detail {
	STACKS_WITH_SOURCE,
	STACKS_WITH_LINES, /* of Rust's frames too, which is slow */
	STACKS_NATIVE,	   /* nothing, so that eBPF can recognise the sites */
};

/*
 * Asks a tracer to leave a thread to a debugger. The target then gets no seccomp filter, which
 * would fail its calls once the tracer has gone.
 */
struct hand_over {
	pid_t tid; /* the caller sets it during one of the thread's calls */
	pid_t pid; /* the tracer sets it when that call has returned, and the process is stopped */
};

/* One run of one target. The pointers must stay valid until the next load, or engine_close. */
struct engine_run {
	const struct ruleset *rules;
	unsigned record; /* enum sf_record */
	struct event_sink sink;
	size_t slot; /* an index into engine_config.cgroups */
	/*
	 * With SF_RECORD_CALLS, ptrace stops at and records only these calls; NULL for all. eBPF
	 * does not stop the target, and records every call regardless.
	 */
	const struct call_set *recorded_calls;
	struct call_watcher watcher;
	/* As -P and --except of a rule, but they only mark the events of a tracer. May be NULL. */
	const struct strings *paths, *except;
	bool exact_paths; /* as in struct rule */
	enum stack_detail stack_detail;
	/* File names of scripts that are launchers, whatever program they end in. May be NULL. */
	const struct strings *entry_scripts;
	bool stacks_after_fault; /* with SF_RECORD_STACKS: calls have none until a rule has fired */
	struct hand_over *hand_over; /* may be NULL */
	/*
	 * If all rules act on packets, SF_RECORD_STATS then counts no calls and samples no errors,
	 * which takes a tracepoint on every call.
	 */
	bool without_rates;
	const struct engine *sampled_engine; /* with SF_RECORD_SOCKETS: the one with the packets */
};

struct engine {
	const struct engine_ops *ops;
	const char *name;	    /* "ebpf" or "ptrace" */
	const char *hook;	    /* the eBPF hook; or NULL */
	struct sf_program *program; /* the loaded rules and their counters */
	struct sf_stats *stats;	    /* with SF_RECORD_STATS; otherwise NULL */
	int fd;			    /* readable when engine_poll is overdue; or -1 */
	struct engine *packets;	    /* carries some of the rules instead; or NULL */
	struct engine *throttle;    /* the same for I/O limits */
};

#define THROTTLE_NAME "io_limit"  /* the name of the mechanism that limits a cgroup's I/O */
#define PACKETS_HOOK "cgroup_skb" /* the name of the mechanism that acts on packets */

struct packet_losses {
	uint64_t unsent; /* resets and delayed packets that could not be sent, and were dropped */
	bool relay_died; /* so peer-down and peer-slow ended early */
};

/*
 * Each is documented at its engine_ function. Those after `close` may be NULL. An engine for
 * packets or limits has no `attach` and no `is_idle`.
 */
struct engine_ops {
	int (*accepts)(const struct engine *engine, const struct rule *rule, struct error *err);
	int (*load)(struct engine *engine, const struct engine_run *run, struct error *err);
	int (*attach)(struct engine *engine, const struct attach_target *target, struct error *err);
	bool (*is_idle)(const struct engine *engine);
	uint64_t (*poll)(struct engine *engine);
	void (*close)(struct engine *engine);

	void (*detach)(struct engine *engine);
	/* Waits for the faults that other CPUs are deciding on; see engine_disarm_sync. */
	void (*sync)(struct engine *engine);
	void (*set_recorder)(struct engine *engine, struct engine *recorder);
	int (*add_child)(struct engine *engine, pid_t pid, struct error *err);
	int (*pre_exec)(struct engine *engine);
	bool (*handle_wait)(struct engine *engine, pid_t pid, int wait_status);
	const struct stack *(*stop_and_unwind)(struct engine *engine, pid_t tid);
	const struct stack *(*unwind_watched)(struct engine *engine, pid_t tid);
	bool (*carries)(const struct engine *engine, size_t rule);
	char *(*explain_unfired)(const struct engine *engine, size_t rule);
	struct rule_hold (*hold)(const struct engine *engine, size_t rule);
	struct packet_losses (*packet_losses)(const struct engine *engine);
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

/* Fails, with the reason, if the engine does not support the rule. */
int engine_accepts(const struct engine *engine, const struct rule *rule, struct error *err);
/* Whether the engine works by tracing and stopping the target, as ptrace does. */
bool engine_is_tracer(const struct engine *engine);
/* For a tracer, before engine_load: `recorder` keeps the statistics and is told of each fault. */
void engine_set_recorder(struct engine *engine, struct engine *recorder);
/*
 * Before engine_load: `engine` takes over an engine that carries some of the rules on packets. All
 * functions here then apply to both, and a rule keeps its index.
 */
void engine_add_packets(struct engine *engine, struct engine *packets);
/*
 * Whether that rule of the ruleset acts on the target's packets, and not on its calls. Such a rule
 * has no fault events but a sampler's, and its `fired` counts the packets that it dropped or
 * delayed and the connections that it reset or refused.
 */
bool engine_rule_on_packets(const struct engine *engine, size_t rule);
/* Of a rule that acts on packets. */
struct rule_hold engine_rule_hold(const struct engine *engine, size_t rule);
/*
 * As engine_add_packets, for the rules that limit I/O. Such a rule has no fault events, and its
 * `fired` counts the requests to the disk that had to wait, as of the last poll.
 */
void engine_add_throttle(struct engine *engine, struct engine *throttle);
/* Fails for a rule that limits I/O, which only a running target's cgroup can carry. */
int engine_refuse_io_limit(const struct rule *rule, struct error *err);
/* What carries the rule: THROTTLE_NAME, PACKETS_HOOK, another eBPF hook, or "ptrace". */
const char *engine_rule_mechanism(const struct engine *engine, size_t rule);
/* Loads the rules and resets their counters. They are armed when the run's first process execs. */
int engine_load(struct engine *engine, const struct engine_run *run, struct error *err);
void engine_close(struct engine *engine);
DEFINE_AUTO(struct engine *, engine_close)

/* Adds a new child of this process to the run. A tracer's child must wait until this returns. */
int engine_add_child(struct engine *engine, pid_t pid, struct error *err);
/* Called in that child, just before its exec. Returns -1 and sets errno on failure. */
int engine_pre_exec(struct engine *engine);
/* Attaches to a running target instead of a child. The rules stay disarmed until engine_arm. */
int engine_attach(struct engine *engine, const struct attach_target *target, struct error *err);
/*
 * Starts to detach from a running target. Detaching is complete once the engine is idle. A sampler
 * reports all that is pending.
 */
void engine_detach(struct engine *engine);

/* Must get every result of waitpid. Returns whether the caller should handle the result too. */
bool engine_handle_wait(struct engine *engine, pid_t pid, int wait_status);
/* Does the work that is due, and returns the time at which to poll again. */
uint64_t engine_poll(struct engine *engine);
/* Delivers the pending events. */
void engine_flush(struct engine *engine);
/* Whether no thread is being attached, detached or delayed, or has a fault pending. */
bool engine_is_idle(const struct engine *engine);
/*
 * Stops a thread of the run permanently and returns its stack. NULL on failure or if unsupported.
 */
const struct stack *engine_stop_and_unwind(struct engine *engine, pid_t tid);
/* In a watcher's `enter`: the stack of the call. It lasts until the callback returns. */
const struct stack *engine_unwind_watched(struct engine *engine, pid_t tid);

/* Arms the rules on an attached target. */
void engine_arm(struct engine *engine);
/* No call in the next `delay_ns` gets a fault or is counted. eBPF needs SF_FEATURE_DELAY. */
void engine_delay_start(struct engine *engine, uint64_t delay_ns);
/* No call that starts after this returns gets a fault. Recording continues. */
void engine_disarm(struct engine *engine);
/* As engine_disarm, and waits until the fault counts are final: some milliseconds on eBPF. */
void engine_disarm_sync(struct engine *engine);
/*
 * Pauses or resumes one loaded rule, for the calls that start after this returns. For a rule on
 * packets, the connections are reset, or the held packets delivered, by then.
 */
void engine_pause_rule(struct engine *engine, size_t rule, bool paused);

struct rule_counts {
	uint64_t fired;
	uint64_t matched;  /* calls that passed the rule's filters */
	uint64_t filtered; /* calls that did not */
	uint64_t shadowed; /* calls that were due, but on which a later rule fired */
	uint64_t missed;   /* calls that were due, but returned before reaching an LSM hook */
};

/* `rule` is an index into the loaded ruleset. */
struct rule_counts engine_rule_counts(const struct engine *engine, size_t rule);
uint64_t engine_fired_total(const struct engine *engine, const struct ruleset *rules);
/* Whether every rule has a count=, and has reached it. */
bool engine_counts_reached(const struct engine *engine, const struct ruleset *rules);
/* What the engine could not do or see since engine_load. */
struct sf_loss_stats engine_losses(const struct engine *engine);
struct packet_losses engine_packet_losses(const struct engine *engine);
