/* Makes the faults that are aimed at one site of a profile. */
#pragma once

#include "errorload/errorload.h"
#include "faults/realism.h"
#include "model/trial_spec.h"

#define CALL_SOURCE "call"
/* What the sandbox's standard output and standard error are called. */
#define OUTPUT_PATH "/stdout"
#define ERROR_PATH "/stderr"

/* What to do to a site. */
struct site_action {
	enum fault_kind kind;
	char *text;	    /* the rule up to its when=, such as "inject=read:error=EIO" */
	char *lasting_text; /* the same from then on; NULL if that would be a lie */
	bool repeats;
	bool has_realism;
	enum realism realism;
	const struct site_call *sample;	      /* like the call that it will hit */
	const struct strings *paths, *except; /* for its rule; may be NULL */
};

struct site_action realistic_action(const struct site *site, const struct site_call *sample,
				    const struct realistic_fault *fault);
/* A value does not say how to inject it, so it is injected as realistically as possible. */
struct site_action value_action(const struct site *site, const struct site_call *sample,
				const struct fault_value *value);
void site_action_free(struct site_action *action);

/* Fails the site's calls from `first` to `last`, which is 0 for all. A condition begins at `first`.
 */
struct fault site_fault(const struct profile *profile, const struct site *site,
			const struct site_action *action, uint64_t first, uint64_t last);
/* A trial with that one fault, which it takes over. */
struct trial_spec site_trial(const struct profile *profile, const struct site *site,
			     struct fault fault);

/* Whether it is the dynamic loader's or the C library's own business. */
bool site_is_loader(const struct site *site);
/* Adds the C library's own files, which a condition that begins at the site is to leave alone. */
void site_spare_libc(const struct site *site, struct strings *except);
