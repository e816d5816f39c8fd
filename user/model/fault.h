/* A fault is one thing that goes wrong during a trial. Its trigger says when it begins. */
#pragma once

#include "base/optional.h"
#include "model/rule.h"
#include "model/verdict.h"

enum fault_kind {
	FAULT_CALL,	 /* a rule fails system calls */
	FAULT_CONFIG,	 /* an option in a configuration file is made wrong */
	FAULT_KILL,	 /* every process of the target gets SIGKILL */
	FAULT_POWER_CUT, /* the same, and the files lose some of what was not synced */
	FAULT_CONDITION, /* a rule, too: a state of the machine, such as a full disk */
	FAULT_ALLOC,	 /* malloc and its like return NULL */
	FAULT_KIND_COUNT
};

#define KIND_BIT(kind) (1U << (kind))

struct trigger {
	enum trigger_kind {
		TRIGGER_START,	     /* once the run is set up */
		TRIGGER_PHASE,	     /* when `phase` begins */
		TRIGGER_AFTER_FAULT, /* once the trial's fault with index `fault` has fired */
	} kind;
	char *phase;
	uint64_t fault;
};

/* A rule as text, with its -P and --except. */
struct rule_spec {
	char *text;
	struct strings paths, except;
};

struct call_fault {
	struct rule_spec rule;

	/* What the profile showed of the call. Only a fault that was planned at a site has these.
	 */
	char *syscall, *path;
	char *service; /* at the other end of its socket */
	enum sf_fd_kind fd_kind;
	bool has_realism;
	enum realism realism;
	uint64_t last_call;	/* the number of the last call that it fails; 0 if it never ends */
	bool spares_loader;	/* of the programs that start while it lasts */
	bool spares_runtime;	/* as in struct rule */
	bool unused_connection; /* golden runs start this connection, and never ask how it went */
};

struct config_fault {
	char *option;
	char *section, *first_word; /* may be NULL; see struct locator */
	char *mutant, *generator;
	char *text;	       /* the option as it reads after the edit */
	char *original;	       /* the value in the file; NULL if the option is added */
	char *key, *delimiter; /* NULL if they stay */
	char *value;
	char *part;	    /* the piece of the value that changed; may be NULL */
	uint64_t port;	    /* where the server listens after the edit; 0 if that stays */
	uint64_t busy_port; /* a port that sysfault holds during the trial; or 0 */
	bool no_read_back;
};

#define LOSS_FILE_CHOICES 3

/* What a power cut loses, of all that was not synced. docs/durability.md describes each. */
struct power_loss {
	enum loss_kind {
		LOSS_NOTHING,
		/* The names are on the disk and the data is not, with that file system's
		 * exceptions. */
		LOSS_DATA_XFS,
		LOSS_DATA_EXT4,
		LOSS_DATA_BTRFS,
		LOSS_EVERYTHING,
		/* The rest are possible, but need writeback to be under way. */
		LOSS_NAMES, /* and appended data; data that was overwritten in place stays */
		LOSS_FILE,  /* one file's data */
		LOSS_PAGE,  /* one file's first page */
		LOSS_TAIL,  /* the second half of one file's data */
	} kind;
	uint64_t nth; /* that file, counted from the one that was written last, from 0 */
};

/* A kill or a power cut. Without a rule, it happens as soon as its trigger comes. */
struct crash_fault {
	char *text;
	char *rule; /* it happens before the call on which this fires, or after a short one */
	char *syscall, *path;
	uint64_t site_id, number; /* of the call's stack, and of the call at that site */
	bool torn;
	bool kills_recovery; /* the trial may uncover others that kill its rerun or restart */
	struct power_loss loss;
};

/* How the shim recognises a call stack; see alloc/table.h. */
struct stack_pattern {
	VEC(uint64_t) steps;
};

struct alloc_fault {
	char *text;
	char *function;
	uint64_t site_id, number; /* of the call's nearest frames, and of the call at that site */
	struct stack_pattern pattern;
	bool lasting;	   /* every later allocation of that process fails too */
	bool patched;	   /* the program has its own malloc, which only a tracer can reach */
	bool with_runtime; /* the process may be a managed runtime */
};

struct fault {
	enum fault_kind kind;
	struct trigger trigger;
	union {
		struct call_fault call;
		struct config_fault config;
		struct crash_fault crash;
		struct alloc_fault alloc;
	};
};

extern const struct codec fault_codec, fault_kind_codec, rule_spec_codec, fd_kind_codec;
extern const struct codec stack_pattern_codec;

static inline bool fault_is_crash(const struct fault *fault)
{
	return fault->kind == FAULT_KILL || fault->kind == FAULT_POWER_CUT;
}

static inline bool fault_is_rule(const struct fault *fault)
{
	return fault->kind == FAULT_CALL || fault->kind == FAULT_CONDITION;
}

static inline bool power_loss_is_likely(struct power_loss loss)
{
	return loss.kind <= LOSS_EVERYTHING;
}

/* The rule, the edited option, the allocation, or the moment of a crash. The string belongs to the
 * fault. */
const char *fault_text(const struct fault *fault);
/* The rule that an engine must load for the fault; or NULL. */
const char *fault_rule(const struct fault *fault);
/* Hashes what the fault does and when. Stored trial keys are made with it, so it cannot change. */
uint64_t fault_hash(uint64_t hash, const struct fault *fault);
