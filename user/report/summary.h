/* A campaign's counts and findings, from which every format is written. */
#pragma once

#include "base/map.h"
#include "model/finding.h"
#include "model/manifest.h"
#include "report/glossary.h"
#include "report/known_list.h"
#include "report/untried.h"
#include "trial/source.h"

/* The counts of a campaign, or of one system call or option. */
struct tally {
	uint64_t verdicts[VERDICT_COUNT];
	uint64_t sites[SITE_STATE_COUNT];
};

struct coverage {
	char *subject;
	struct tally tally;
};

/* Another trial of a finding; see trial_description_ops.variant. */
struct variant {
	uint64_t id;
	char *text;
};

struct summary_finding {
	char *id;
	struct trial_result best;
	uint64_t trials, sites;
	char *sentence;
	char *replay; /* the command; NULL for imported results */
	struct signature signature;
	bool lists_variants;
	VEC(struct variant) variants; /* the first few */
	bool known;
	char *note; /* why the finding was accepted; may be NULL */
};

/* A planned trial that has no result. */
struct unrun_trial {
	uint64_t id;
	char *fault, *reason;
};

struct unrun_trials {
	VEC(struct unrun_trial) list;
};

/* A verdict that is worth a reader's attention, though it is no finding. */
struct remark {
	enum verdict verdict;
	char *sentence, *evidence, *replay; /* of one trial that has it */
};

struct summary {
	const struct trial_source_ops *source; /* the first source of the campaign's kind */
	const struct campaign_terms *terms;
	char *target, *command;
	bool imported; /* from SyscaLLM's results, which have no plan, sites or output */
	char *partial; /* why the campaign is incomplete; NULL if it is complete */

	struct tally total;
	VEC(struct coverage) coverage;
	struct map coverage_index;	      /* from a subject's hash to 1 + its index */
	VEC(struct summary_finding) findings; /* the worst first */

	/* Imported results have none of these. */
	char *replay;	 /* the command, without a trial's id */
	char *directory; /* the target's; may be NULL */
	struct origin origin;
	uint64_t sample, planned, finished, redundant;
	struct untried untried;
	uint64_t error_sites;	      /* that only a fault leads to */
	struct unrun_trials left_out; /* the named engine cannot inject their faults */
	struct unrun_trials errors;   /* sysfault failed to run them */
	unsigned kinds;		      /* the KIND_BITs of the faults that it has planned */
	uint64_t depth;
	bool durable;
	VEC(struct remark) remarks;
	struct strings not_covered;

	/* Set by --known. The campaign looked for `fixed`, and did not look for `unseen`. */
	bool compared;
	struct known_list fixed, unseen;
};

/* `summary` starts zeroed. Fails if no source has that kind of campaign. */
int summary_init(struct summary *summary, const char *kind, const char *target, const char *command,
		 struct error *err);
void summary_free(struct summary *summary);

void summary_count_trials(struct summary *summary, const char *subject, enum verdict verdict,
			  uint64_t count);
void summary_count_sites(struct summary *summary, const char *subject, enum site_state state,
			 uint64_t count);
/* Takes over the contents of `finding`, and zeroes it. */
struct summary_finding *summary_add_finding(struct summary *summary, struct finding *finding);

/* NULL if the campaign has neither a trial nor a site of that subject. */
const struct tally *summary_coverage_of(const struct summary *summary, const char *subject);
struct signature_list summary_signatures(const struct summary *summary);
/* No fault reached the program. That is not held against a shard that has no trials. */
bool summary_tested_nothing(const struct summary *summary);
/* Without --known, every finding is new. */
size_t summary_new_findings(const struct summary *summary);

uint64_t tally_trials(const struct tally *tally);
/* The trials whose fault reached the program. */
uint64_t tally_tested(const struct tally *tally);
/* The verdict's share of all trials. */
double tally_percent(const struct tally *tally, enum verdict verdict);

/* A new string such as "3 trials at 2 sites; confirmed by running it again". */
char *finding_trials_text(const struct summary_finding *finding);
