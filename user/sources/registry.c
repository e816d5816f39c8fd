#include "sources/registry.h"

#include "trial/description.h"

#include <string.h>

#define SOURCE(ops) extern const struct trial_source_ops ops;
#include "sources/sources.def"
#undef SOURCE

static const struct trial_source_ops *const sources[] = {
#define SOURCE(ops) &(ops),
#include "sources/sources.def"
};

const struct trial_source_ops *source_named(const char *name)
{
	for (size_t i = 0; name && i < COUNT_OF(sources); i++)
		if (strcmp(sources[i]->name, name) == 0)
			return sources[i];
	return NULL;
}

const struct trial_source_ops *source_require(const char *name, struct error *err)
{
	const struct trial_source_ops *source = source_named(name);

	if (!source) {
		error_fill(err, EINVAL, "a trial is of the unknown kind \"%s\"", or_empty(name));
		error_advise(err, "the store is damaged, or a newer sysfault wrote it");
	}
	return source;
}

const struct trial_source_ops *source_next(const char *campaign_kind,
					   const struct trial_source_ops *previous)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		if (!previous && strcmp(sources[i]->campaign_kind, campaign_kind) == 0)
			return sources[i];
		if (sources[i] == previous)
			previous = NULL;
	}
	return NULL;
}

const struct trial_description_ops *description_of_source(const struct trial_source_ops *source)
{
	static const struct trial_description_ops defaults;

	return source && source->describe ? source->describe : &defaults;
}
