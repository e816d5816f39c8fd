/* What a campaign did not try, grouped by the reason. */
#pragma once

#include "model/subject_counts.h"
#include "store/store.h"
#include "trial/source.h"

/* A trial of the initial plan, or a site. The strings may be NULL. */
struct untried_item {
	uint64_t id;
	char *subject, *path;
	char *text;   /* the trial's fault, or the site's place */
	char *detail; /* the engine's or sysfault's own message */
};

struct untried_group {
	const char *name; /* of a fault's reason, or of a site's state */
	char *why;	  /* a sentence or two */
	uint64_t count;
	struct subject_counts subjects; /* the most frequent first */
	VEC(struct untried_item) items; /* empty for trials that a sample did not draw */
};

struct untried_groups {
	VEC(struct untried_group) list;
	uint64_t count; /* in all groups */
};

struct untried {
	struct untried_groups faults, sites;
	uint64_t tried; /* the faults of the initial plan that are in no group */
	uint64_t begun; /* those in a group whose own trial has run */
};

struct untried_request {
	const struct trial_source_ops *source; /* that the campaign's sites are of */
	const struct plan_options *options;
	uint64_t planned; /* the trials of the initial plan */
	bool budget_spent;
};

/* `out` starts zeroed, and needs untried_free even after a failure. */
int untried_load(struct store *store, const struct untried_request *request, struct untried *out,
		 struct error *err);
void untried_free(struct untried *untried);

/* In all groups. */
uint64_t untried_count_of(const struct untried_groups *groups, const char *subject);
/* A new string such as "write 30, openat 12 and 3 more"; empty if nothing has a subject. */
char *untried_subjects_text(const struct untried_group *group, size_t limit);
