/* How many trials or sites each call or option has. */
#pragma once

#include "model/trial_spec.h"

struct subject_count {
	char *subject; /* a call or an option; NULL for rules that name no one call */
	uint64_t count;
};

struct subject_counts {
	VEC(struct subject_count) list;
};

extern const struct codec subject_counts_codec;

/* The call or option of the trial's first fault; NULL if it has none. */
const char *trial_spec_subject(const struct trial_spec *spec);

void subject_counts_add(struct subject_counts *counts, const char *subject, uint64_t count);
uint64_t subject_counts_of(const struct subject_counts *counts, const char *subject);
/* The highest count first. */
void subject_counts_sort(struct subject_counts *counts);
void subject_counts_free(struct subject_counts *counts);
