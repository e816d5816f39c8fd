/* What a recheck asks of the campaign that it compares a new build with. */
#pragma once

#include "model/finding.h"
#include "store/store.h"

/* The ids of the findings that a trial with these keys would join. */
int store_findings_with_keys(struct store *store, const struct finding_keys *keys,
			     struct strings *out, struct error *err);

struct site_file_sink {
	void (*take)(void *context, uint64_t site_id, const char *call, const char *path);
	void *context;
};

/* Each file that the profile has for each site. */
int store_each_site_file(struct store *store, struct site_file_sink sink, struct error *err);
