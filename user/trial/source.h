/*
 * A source of trials plans them and judges their runs. The pipeline does the rest in the same way
 * for every source: golden runs, timeouts, confirming, grouping, storing and reporting. Nothing
 * outside a source asks which kind of trial it has. sources/sources.def lists the sources.
 */
#pragma once

#include "errorload/errorload.h"
#include "judge/golden.h"
#include "model/finding.h"
#include "model/manifest.h"
#include "model/subject_counts.h"
#include "profile/profile.h"
#include "run/spec.h"
#include "trial/description.h"

#define DEFAULT_DEPTH 2
#define MAX_DEPTH 8
#define MAX_PLAN_PATHS 12 /* -P and --except together; a trial's rules need paths of their own */

struct scenario;
struct trial;

/* The options that decide which trials a plan has. */
struct plan_options {
	unsigned kinds;	 /* the KIND_BITs that the user named; 0 for the default */
	bool every_call; /* not just the first and a later call at each site */
	bool with_loader;
	bool with_runtime; /* a runtime's own calls and allocations, and its launchers' */
	struct strings paths, except; /* -P and --except, as they were typed */
	bool is_test_suite;	  /* only the code under test gets faults; no option sets this */
	uint64_t depth;		  /* the most faults that follow one another; 0 for the default */
	struct errorload *faults; /* NULL for the built-in errorload */
	uint64_t sample, seed;	  /* how many trials to draw; 0 for all */
	const void *prepared;	  /* what the command has planned already, in its source's type */
};

/* An errorload, or a plan of every call, asks for exactly those faults. */
static inline unsigned plan_kinds(const struct plan_options *options)
{
	if (options->kinds)
		return options->kinds;
	if (options->faults || options->every_call)
		return KIND_BIT(FAULT_CALL);
	return (KIND_BIT(FAULT_KIND_COUNT) - 1) & ~KIND_BIT(FAULT_CONFIG);
}

static inline uint64_t plan_depth(const struct plan_options *options)
{
	if (options->depth)
		return options->depth;
	return options->faults || options->every_call || options->sample ? 1 : DEFAULT_DEPTH;
}

static inline bool plan_has_kind(const struct plan_options *options, enum fault_kind kind)
{
	return plan_kinds(options) & KIND_BIT(kind);
}

/* Every source plans a round before any plans the next, so that a short budget tries each kind. */
enum plan_round {
	ROUND_FIRST,  /* the faults that most often find harm */
	ROUND_SECOND, /* the rest of what gives every site and every kind one fault */
	ROUND_THIRD,
	ROUND_LAST, /* the faults that seldom find what no other does */
	ROUND_COUNT
};

struct plan_request {
	const struct target *target;
	const struct plan_options *options;
	const struct profile *profile;	    /* empty unless some source wanted it */
	const struct trial_specs *surveyed; /* what each `survey` gave, by workload */
	enum engine_choice engine;
	enum plan_round round; /* that `plan` is to give the trials of */
};

/* What the engine must be loaded for. This covers the trials that results may uncover, too. */
struct plan_needs {
	struct call_set calls;
	size_t max_rules;  /* in one trial */
	unsigned features; /* enum sf_feature */
};

struct plan_sink {
	/* Trials run in the order in which they are added. */
	int (*add_trial)(void *context, const struct trial_spec *spec, struct error *err);
	/*
	 * A site or an option, for the report's coverage. `omitted` says why it gets no trial. Only
	 * the first source of a campaign adds these; the trials of any source may refer to them.
	 */
	int (*add_site)(void *context, uint64_t id, const struct codec *codec, const void *site,
			const char *omitted, struct error *err);
	void *context;
	/* May be NULL. Counts the trials that a source's own sample has not drawn. */
	struct subject_counts *undrawn;
};

/* The numbers by which the pipeline's one procedure differs from source to source. */
struct trial_policy {
	unsigned golden_runs;
	uint64_t slow_golden_ns; /* a golden run that takes this long is the only one; or 0 */
	uint64_t golden_timeout_ns;
	uint64_t confirm_scale; /* of the timeouts, when a trial is confirmed or replayed */
	/* The faults last for the whole run, so there is no recovery to wait for. */
	bool permanent_faults;
	bool runs_scripts; /* in place of the target's command, if its configuration has scripts */
	bool ptrace_only;
};

/* The members that are marked optional may be NULL. */
struct trial_source_ops {
	const char *name;	   /* as trials record it */
	const char *campaign_kind; /* of the campaigns that plan its trials */
	const struct trial_policy *policy;
	const struct trial_description_ops *describe;
	/* Without faults, its default phases only run a command. Such sources share golden runs. */
	bool shares_baseline;

	/* Planning, in the parent process. */

	/* Optional: adds to the manifest what else makes two of its campaigns differ. */
	void (*identify)(const struct plan_options *options, struct manifest *manifest);
	/* Optional: the one workload that its trials use. By default they may use all. */
	size_t (*only_workload)(const struct target *target);
	/* Optional: whether `plan` needs the target's profile. */
	bool (*wants_profile)(const struct plan_options *options, enum engine_choice engine);
	/* Optional: whether `plan` needs the result of `survey`. */
	bool (*wants_survey)(const struct plan_options *options);
	/* Optional: adds to `needs`. An error here ends the campaign before anything is stored. */
	int (*add_needs)(const struct plan_request *request, struct plan_needs *needs,
			 struct error *err);
	/* Gives one round of initial trials to the sink. If called again, it must repeat itself. */
	int (*plan)(const struct plan_request *request, const struct plan_sink *sink,
		    struct error *err);

	/*
	 * Optional: why a site that `plan` omitted as "no_fault" has none, as a new sentence or
	 * NULL. It is given the stored site, and the options as far as the store has them.
	 */
	char *(*explain_no_fault)(const char *site_json, const struct plan_options *options);

	/* Running, in a worker. */

	/*
	 * Optional: makes runs of its own for one workload. It gives the trials that `plan` may
	 * use, and a sentence on each thing that they leave untested.
	 */
	int (*survey)(struct scenario *scenario, struct trial_specs *out,
		      struct strings *not_covered, struct error *err);
	const char *surveyed_fault; /* what is not tried if that fails, as "kill or power cut" */
	/* The phases of a trial whose spec names none. The list ends with NULL. */
	const struct phase *const *(*default_phases)(const struct target *target);
	/* Optional: its own phases, which specs may name. The list ends with NULL. */
	const struct phase *const *phases;
	/* Optional: adjusts each run, golden runs included. `golden` has the runs made so far. */
	int (*configure)(const struct golden_runs *golden, struct run_spec *spec,
			 struct error *err);
	/* Optional: what every run of the trial must record, as enum run_record. */
	unsigned (*record)(const struct trial *trial);
	/* Fails, showing the target's output, if the run cannot serve as a golden run. */
	int (*check_golden)(const struct target *target, const struct run_result *run,
			    struct error *err);
	/* Fills in the verdict and the evidence of trial->result, from trial->run. */
	int (*judge)(struct trial *trial, struct error *err);
	/*
	 * Optional: adds the trials that the first run of this one uncovers. They must depend only
	 * on the trial and its run. A trial that the plan has already is not run again.
	 */
	void (*expand)(const struct trial *trial, struct trial_specs *out);
	/* Optional: the same, for trials that take more runs to find. It may add to the result. */
	int (*explore)(struct trial *trial, struct trial_specs *out, struct error *err);
	/* Optional: whether to confirm the verdict now, and not only for a finding's best trial. */
	bool (*needs_confirming)(const struct trial *trial);
	/* Optional: what to record in the first rerun of a trial that had this verdict. */
	unsigned (*rerun_record)(enum verdict verdict);
	/* Optional: adds what further runs show about a confirmed finding. */
	void (*gather_evidence)(struct trial *trial);

	/* Grouping, in the parent process. `result` has a finding's verdict. */
	struct finding_keys (*finding_keys)(const struct trial_result *result);

	/* Judging stored trials again. All three are optional, but go together. */

	/* What `rejudge` needs to know of a golden run, as JSON text. */
	char *(*save_golden)(const struct run_result *run);
	/* Fails if that golden run would not pass with this target. */
	int (*check_saved_golden)(const struct target *target, const char *golden,
				  struct error *err);
	/* Replaces the verdict and the evidence of `result`, using its `observation`. */
	void (*rejudge)(const struct target *target, const char *golden,
			const struct trial_spec *spec, struct trial_result *result);
};
