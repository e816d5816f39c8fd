#include "sources/registry.h"

#include "faults/source.h"
#include "misconf/source.h"

static const struct trial_source_ops *const sources[] = { &call_source, &config_source };

const struct trial_source_ops *source_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (strcmp(sources[i]->name, name) == 0)
			return sources[i];
	return NULL;
}

const struct trial_source_ops *source_of_campaign(const char *kind)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (strcmp(sources[i]->campaign_kind, kind) == 0)
			return sources[i];
	return NULL;
}
