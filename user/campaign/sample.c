#include "campaign/sample.h"

static int count_trial(void *context, const struct trial_spec *spec, UNUSED struct error *err)
{
	for (; spec; spec = spec->follow_up)
		((struct plan_sample *)context)->left++;
	return 0;
}

static int skip_site(UNUSED void *context, UNUSED uint64_t id, UNUSED const struct codec *codec,
		     UNUSED const void *site, UNUSED const char *omitted, UNUSED struct error *err)
{
	return 0;
}

struct plan_sink sample_counting_sink(struct plan_sample *sample)
{
	return (struct plan_sink){ count_trial, skip_site, sample, NULL };
}

/* Users keep seeds in their scripts, so the draw cannot change. */
static int draw_trial(void *context, const struct trial_spec *spec, struct error *err)
{
	struct plan_sample *sample = context;

	for (; spec; spec = spec->follow_up, sample->left--) {
		struct trial_spec alone = *spec;

		if (sf_mix(sf_mix(sample->seed, 0), sample->left) % sample->left >=
		    sample->wanted) {
			subject_counts_add(sample->out.undrawn, trial_spec_subject(spec), 1);
			continue;
		}
		sample->wanted--;
		alone.follow_up = NULL;
		if (sample->out.add_trial(sample->out.context, &alone, err) < 0)
			return -1;
	}
	return 0;
}

static int pass_site(void *context, uint64_t id, const struct codec *codec, const void *site,
		     const char *omitted, struct error *err)
{
	const struct plan_sink *out = &((struct plan_sample *)context)->out;

	return out->add_site(out->context, id, codec, site, omitted, err);
}

struct plan_sink sample_drawing_sink(struct plan_sample *sample)
{
	return (struct plan_sink){ draw_trial, pass_site, sample, sample->out.undrawn };
}
