/* Turns the trials of old findings into trials of the new build. */
#pragma once

#include "campaign/new_build.h"
#include "campaign/old_findings.h"

/* A site at which an old trial's last fault must fire before its finding counts as fixed. */
struct proof {
	const struct old_trial *old;
	uint64_t site_id;
	bool fired;
	bool harmed;   /* at any of the calls of the site, for whichever finding */
	bool repeated; /* as often as a race takes to show */
};

/* What a harmful result of a job says about its finding. */
enum job_scope {
	JOB_SAME_DATA,	  /* it counts if it loses the same file */
	JOB_SAME_VERDICT, /* the site is a guess, so it counts if the harm is the same */
	JOB_ANY_HARM,
};

struct job {
	const struct old_trial *old; /* the first one that asked for it */
	struct trial_spec spec;
	struct backtrace stack; /* of its last fault; may be empty */
	enum job_scope scope;
	VEC(size_t) proofs;		     /* their indexes */
	VEC(const struct old_trial *) leads; /* the old trials that have further faults */
};

struct recheck_jobs {
	const struct old_findings *old;
	const struct new_build *build;
	VEC(struct job *) list;
	VEC(struct proof) proofs;
	struct map by_key;
};

/* Adds the jobs for the trial's first faults. */
void jobs_add_trial(struct recheck_jobs *jobs, const struct old_trial *old);
/* Adds those for the next fault of each trial that the job leads to. */
void jobs_add_further(struct recheck_jobs *jobs, const struct job *job,
		      struct trial_specs *uncovered, struct symbols *symbols);
/*
 * For a loss of data: adds the kills and power cuts near the file. A cure may move the moment at
 * which the file is lost to a call that the old build did not make.
 */
void jobs_add_crashes(struct recheck_jobs *jobs, const struct old_trial *old,
		      const struct target *target);
void jobs_free(struct recheck_jobs *jobs);
