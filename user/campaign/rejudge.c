#include "campaign/rejudge.h"

#include "campaign/manifest.h"
#include "campaign/results.h"
#include "sources/registry.h"
#include "store/read.h"
#include "store/settings.h"

#include <inttypes.h>

/* Returns whether the verdict changed, or -1. */
static int rejudge_trial(const struct campaign_settings *settings, struct store *store,
			 const char *golden, struct trial_result *result, struct error *err)
{
	AUTO(trial_spec_free) struct trial_spec spec = { 0 };
	const struct trial_source_ops *source = NULL;
	enum verdict before = result->verdict;

	if (store_load_trial(store, result->id, &spec, err) < 0 ||
	    !(source = source_require(spec.source, err)))
		return -1;
	if (!source->rejudge)
		return false;
	source->rejudge(settings->target, golden, &spec, result);
	result->confirmed &= result->verdict == before;
	result->has_first_verdict = false;
	free(TAKE(result->finding));
	if (results_store(&(struct results){ .store = store }, &spec, result, NULL, NULL, err) < 0)
		return -1;
	return result->verdict != before;
}

static int rejudge_trials(const struct campaign_settings *settings, struct store *store,
			  const char *golden, struct error *err)
{
	uint64_t count = 0, changed = 0;

	for (uint64_t last = 0;; count++) {
		AUTO(trial_result_free) struct trial_result result = { 0 };

		if (store_next_result(store, last, &result, err) < 0)
			return -1;
		if (!result.id)
			break;
		int differs = rejudge_trial(settings, store, golden, &result, err);

		if (differs < 0)
			return -1;
		changed += differs;
		last = result.id;
	}
	settings->log("judged %" PRIu64 " trial%s again; %" PRIu64 " verdict%s changed", count,
		      plural(count), changed, plural(changed));
	return store_flush(store, err);
}

int campaign_rejudge(const struct campaign_settings *settings, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO(manifest_free) struct manifest manifest = { 0 };
	AUTO_FREE char *golden = NULL;

	if (store_open_write(settings->directory, false, &store, err) < 0)
		return -1;
	if (!store_has_plan(store))
		return error_set(err, "%s holds no campaign to judge again", settings->directory);
	if (store_manifest(store, &manifest, err) < 0 ||
	    manifest_update_filters(&manifest, settings, err) < 0 ||
	    store_get_text(store, SETTING_GOLDEN, &golden, err) < 0)
		return -1;
	SOURCES_EACH(source, settings->kind)
		if (source->rejudge &&
		    source->check_saved_golden(settings->target, or_empty(golden), err) < 0)
			return -1;
	if (store_set(store, SETTING_MANIFEST, &manifest_codec, &manifest, err) < 0)
		return -1;
	return rejudge_trials(settings, store, or_empty(golden), err);
}
