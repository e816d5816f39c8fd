/* Reading a campaign's results. */
#pragma once

#include "model/finding.h"
#include "model/manifest.h"
#include "model/trial_spec.h"
#include "store/store.h"

/* Fails if the database is damaged. Call it before printing anything. */
int store_check(struct store *store, struct error *err);

/* In all of these, `out` starts zeroed and needs freeing even after a failure. */

int store_manifest(struct store *store, struct manifest *out, struct error *err);
int store_origin(struct store *store, struct origin *out, struct error *err);

struct store_progress {
	uint64_t jobs, finished; /* trials of the initial plan, with all that they uncovered */
	uint64_t redundant;	 /* follow-ups that were not needed */
	bool budget_spent;
	struct shard shard;
};

int store_progress(struct store *store, struct store_progress *out, struct error *err);

/* How many trials of one subject had a verdict, or how many of its sites are in a state. */
struct store_count {
	const char *subject; /* a system call or an option */
	/* "faulted", "not_triggered", "not_reached" or why the sites were omitted; NULL for trials.
	 */
	const char *site_state;
	enum verdict verdict;
	uint64_t count;
};

/* In the order of the subjects. Fails on an unknown verdict. */
int store_each_count(struct store *store,
		     void (*take)(void *context, const struct store_count *count), void *context,
		     struct error *err);

/* A trial of the plan that has no result. */
struct skipped_trial {
	uint64_t id;
	const char *fault; /* the text of its first fault */
	const char *reason;
	bool failed; /* sysfault failed to run it; otherwise the named engine cannot inject it */
};

int store_each_skipped(struct store *store,
		       void (*take)(void *context, const struct skipped_trial *trial),
		       void *context, struct error *err);

/* In the order of their ids. `take` may change the result, or move members out of it. */
struct result_sink {
	void (*take)(void *context, struct trial_result *result);
	void *context;
};

int store_each_result(struct store *store, struct result_sink sink, struct error *err);
/* Leaves `out` zeroed unless the trial is at a site of the profile. Most results have no stack. */
int store_stack_of_trial(struct store *store, uint64_t id, struct backtrace *out,
			 struct error *err);
/* The first `limit` trials of one finding. */
int store_each_result_of(struct store *store, const char *finding, uint64_t limit,
			 struct result_sink sink, struct error *err);

/* The highest-ranked trial of each finding that has no confirmed trial. */
int store_each_unconfirmed(struct store *store, struct result_sink sink, struct error *err);
/* For each such finding, the time that one of its trials took; added up. */
int store_unconfirmed_ns(struct store *store, uint64_t *out, struct error *err);

/* The different paths that the trials' faults were on. */
int store_trial_paths(struct store *store, struct strings *out, struct error *err);

/* A site of the profile. `omitted` says why the plan has no trial there, or is NULL. */
struct stored_site {
	const char *syscall, *omitted;
	const struct backtrace *stack;
};

int store_each_site_stack(struct store *store,
			  void (*take)(void *context, const struct stored_site *site),
			  void *context, struct error *err);

/* What the plan and the trials did not cover: up to `limit` different sentences. */
int store_not_covered(struct store *store, uint64_t limit, struct strings *out, struct error *err);

/* How many sites the trials reached that golden runs do not. */
int store_error_sites(struct store *store, uint64_t *out, struct error *err);

/* These four leave `out` zeroed if there is no such result. */
int store_load_result(struct store *store, uint64_t id, struct trial_result *out,
		      struct error *err);
int store_next_result(struct store *store, uint64_t after, struct trial_result *out,
		      struct error *err);
/* A trial with this verdict that is in no finding. One whose target reported success is preferred.
 */
int store_example_result(struct store *store, enum verdict verdict, struct trial_result *out,
			 struct error *err);
/* By a trial's id or name, or by a finding's id. */
int store_find_result(struct store *store, const char *id, struct trial_result *out,
		      struct error *err);

int store_findings(struct store *store, struct findings *out, struct error *err);
