/* A fault is one thing that goes wrong during a trial. Its trigger says when it begins. */
#pragma once

#include "base/optional.h"
#include "model/rule.h"
#include "model/verdict.h"

enum fault_kind {
	FAULT_CALL,   /* a rule fails system calls */
	FAULT_CONFIG, /* an option in a configuration file is made wrong */
	FAULT_KIND_COUNT
};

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
	enum sf_fd_kind fd_kind;
	bool has_realism;
	enum realism realism;
	uint64_t last_call; /* the number of the last call that it fails; 0 if it never ends */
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

struct fault {
	enum fault_kind kind;
	struct trigger trigger;
	union {
		struct call_fault call;
		struct config_fault config;
	};
};

extern const struct codec fault_codec, fault_kind_codec, rule_spec_codec, fd_kind_codec;

/* The rule, or the edited option. The string belongs to the fault. */
const char *fault_text(const struct fault *fault);
/* Hashes what the fault does and when. Stored trial keys are made with it, so it cannot change. */
uint64_t fault_hash(uint64_t hash, const struct fault *fault);
