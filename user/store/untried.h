/* Reading what a campaign has not tried: trials of its initial plan, and sites. */
#pragma once

#include "model/trial_spec.h"
#include "store/store.h"

enum untried_cause {
	UNTRIED_PENDING,
	UNTRIED_IN_PART, /* it has run, but not all the trials that it led to */
	UNTRIED_OTHER_SHARD,
	UNTRIED_LEFT_OUT, /* the named engine cannot inject it */
	UNTRIED_FAILED,	  /* sysfault failed to run it */
};

struct stored_untried {
	const struct trial_spec *spec;
	enum untried_cause cause;
	const char *detail; /* of a trial that failed or was left out; or NULL */
};

/* In the order of their ids. */
int store_each_untried(struct store *store,
		       void (*take)(void *context, const struct stored_untried *trial),
		       void *context, struct error *err);

/* A site or an option at which no fault has fired. */
struct unfaulted_site {
	uint64_t id;
	const char *subject;
	const char *state; /* as in struct store_count */
	const char *path;  /* of its first call; may be NULL */
	const struct backtrace *stack;
	const char *json; /* all of it, in its source's encoding */
};

int store_each_unfaulted_site(struct store *store,
			      void (*take)(void *context, const struct unfaulted_site *site),
			      void *context, struct error *err);
