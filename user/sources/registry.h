/* The list of all trial sources. */
#pragma once

#include "trial/source.h"

/* NULL for an unknown name. */
const struct trial_source_ops *source_named(const char *name);
/* The same, with an error for an unknown name. */
const struct trial_source_ops *source_require(const char *name, struct error *err);
/* Its `describe`, or the defaults. `source` may be NULL. */
const struct trial_description_ops *description_of_source(const struct trial_source_ops *source);

/* The next source after `previous` (the first after NULL) of a kind of campaign; or NULL. */
const struct trial_source_ops *source_next(const char *campaign_kind,
					   const struct trial_source_ops *previous);

static inline const struct trial_source_ops *source_of_campaign(const char *campaign_kind)
{
	return source_next(campaign_kind, NULL);
}

#define SOURCES_EACH(source, campaign_kind)                                                        \
	for (const struct trial_source_ops *source = source_next(campaign_kind, NULL); source;     \
	     source = source_next(campaign_kind, source))
