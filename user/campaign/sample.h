/* --sample: draws from the initial plan of all sources together. A follow-up counts as a trial. */
#pragma once

#include "trial/source.h"

struct plan_sample {
	uint64_t wanted, seed;
	uint64_t left;	      /* the trials that are still to come */
	struct plan_sink out; /* with `undrawn` */
};

/* The plan is made twice. The first sink counts its trials, and the second passes the drawn ones
 * on. */
struct plan_sink sample_counting_sink(struct plan_sample *sample);
struct plan_sink sample_drawing_sink(struct plan_sample *sample);
