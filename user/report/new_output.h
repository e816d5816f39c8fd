/* What a report shows of a trial's messages, such that it shows none twice. */
#pragma once

#include "trial/description.h"

struct new_output {
	struct strings lines; /* the key lines, less one that the evidence quotes */
	bool has_any;	      /* the trial printed something that the golden runs lack */
	char *aftermath;      /* what it did next, without quoting one of `lines`; may be NULL */
};

struct new_output new_output_of(const struct trial_result *result, const struct trial_facts *facts);
void new_output_free(struct new_output *output);
