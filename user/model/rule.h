/* A rule is one instruction to inject: which calls, when, and what happens. */
#pragma once

#include "model/condition.h"
#include "model/endpoint.h"
#include "model/stack.h"

#define POKE_MAX_BYTES 1024

enum call_stop {
	AT_ENTRY,
	AT_EXIT,
	CALL_STOP_COUNT
};

enum rule_result {
	RESULT_REAL,
	RESULT_ERROR,
	RESULT_VALUE,
};

enum io_unit {
	IO_BYTES,
	IO_REQUESTS,
	IO_UNITS
};

struct poke {
	enum call_stop phase;
	unsigned arg; /* from 0 */
	struct text bytes;
};

/* What happens to one call. A condition or a range of delays makes it differ from call to call. */
struct rule_action {
	enum rule_result result_kind;
	bool after; /* the call runs before it gets the result */
	int64_t result;
	uint64_t short_length;
	uint64_t delay_ns[CALL_STOP_COUNT];
};

struct rule {
	char *text;   /* as it was written, from "inject=" on */
	char *origin; /* where it was written, for messages */
	struct call_set calls;

	/* Filters. A call that does not pass them all is not counted. */
	uint64_t arg_value[SF_ARGS], arg_mask[SF_ARGS];
	char comm[16];
	unsigned fd_kinds; /* enum sf_fd_kind; 0 for any */
	bool has_site;
	bool exact_paths;    /* `paths` do not cover what is under a directory */
	bool paths_resolved; /* see ruleset_resolve_paths */
	struct site_key site;
	struct sf_endpoint endpoints[SF_ENDS]; /* peer= and local= */
	struct strings paths, except;
	/* Resolving leaves only plain paths above, and adds here those that are also patterns. */
	struct strings path_globs, except_globs;

	/* Which of the counted calls. */
	uint64_t first, last, step;
	enum sf_scope scope;
	double probability;
	uint64_t max_faults; /* 0 for none */

	/* What happens. */
	enum rule_result result_kind;
	int64_t result; /* for an error, minus its errno */
	int signal;
	const struct syscall *replacement_call; /* runs in place of a skipped call */
	bool delayed;
	uint64_t delay_ns[CALL_STOP_COUNT];
	uint64_t delay_spread_ns[CALL_STOP_COUNT]; /* how much longer each may be */
	VEC(struct poke) pokes;
	uint64_t short_length;
	bool after;
	bool reset;

	/* With a condition, when= and site= choose only the call at which it begins. */
	enum condition condition;
	uint64_t allowance;	      /* its after=, in bytes */
	uint64_t duration_ns;	      /* its for=; 0 for no end */
	uint64_t io_limits[IO_UNITS]; /* its rate= and iops=; 0 for none */
	bool spares_runtime; /* it leaves a runtime's own calls alone; no syntax, and ptrace only */

	/*
	 * Triggers, which have no rule syntax. A rule that is waiting or paused ignores calls: they
	 * count neither for when= nor as matched or filtered.
	 */
	bool paused;	   /* the rule starts paused; see engine_pause_rule */
	size_t after_rule; /* 1 + the index of another rule that must fire first; 0 for none */
};

void rule_free(struct rule *rule);

/* Whether it is a limit of the target's cgroup, which concerns no call. */
static inline bool rule_limits_io(const struct rule *rule)
{
	return rule->io_limits[IO_BYTES] || rule->io_limits[IO_REQUESTS];
}

/* Whether it has peer= or local=. */
bool rule_has_endpoints(const struct rule *rule);
/* The enum sf_feature flags that eBPF must be loaded with. */
unsigned rule_features(const struct rule *rule);
/* The first option that is beyond eBPF, such as "short="; or NULL. */
const char *rule_needs_ptrace(const struct rule *rule);
/* What eBPF would leave out of a rule that it can carry for the most part; or NULL. */
const char *rule_prefers_ptrace(const struct rule *rule);
/* `draw` is a random number, which chooses within a range of delays. */
struct rule_action rule_action(const struct rule *rule, uint64_t draw);
/* The text without its site's layouts, which are noise to a reader. */
char *rule_display_text(const char *text);

/* "file", "socket", "pipe" or "other"; NULL for SF_FD_NONE. */
const char *fd_kind_name(enum sf_fd_kind kind);
enum sf_fd_kind fd_kind_named(const char *name);
