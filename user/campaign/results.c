#include "campaign/results.h"

#include "campaign/excerpt.h"
#include "campaign/versions.h"
#include "sources/registry.h"
#include "store/settings.h"

void trial_result_symbolize(struct symbols *symbols, struct trial_result *result)
{
	symbolize_backtrace(symbols, &result->stack);
	symbolize_backtrace(symbols, &result->crash_stack);
	symbolize_backtrace(symbols, &result->hang_stack);
	VEC_EACH(hit, &result->hits)
		symbolize_backtrace(symbols, &hit->stack);
	VEC_EACH(entry, &result->data.timeline)
		symbolize_backtrace(symbols, &entry->stack);
}

/* The run of a trial at a site need not unwind its fault, since the profile has that stack. */
static int add_site_stack(struct store *store, const struct trial_spec *spec,
			  struct trial_result *result, struct error *err)
{
	bool is_exact =
		spec->faults.count > 1 || (result->confirmed && result->fault_kind == FAULT_CALL);

	if (!spec->has_site || (is_exact && result->stack.frames.count))
		return 0;
	backtrace_free(&result->stack);
	return store_site_stack(store, spec->site, &result->stack, err);
}

static int add_excerpt(const struct results *results, struct trial_result *result,
		       struct error *err)
{
	AUTO(input_files_free) struct input_files inputs = { 0 };

	if (store_get(results->store, SETTING_INPUTS, &input_files_codec, &inputs, err) < 0)
		return -1;
	excerpt_take(results->target, &inputs, result);
	return 0;
}

int results_store(const struct results *results, const struct trial_spec *spec,
		  struct trial_result *result, const struct trial_specs *uncovered,
		  struct trial_ids *added, struct error *err)
{
	const struct trial_source_ops *source = source_require(spec->source, err);
	struct trial_row row = { .spec = spec, .result = result, .uncovered = uncovered };
	struct finding_keys keys;

	if (!source)
		return -1;
	if (trial_result_is_finding(result)) {
		if (add_site_stack(results->store, spec, result, err) < 0)
			return -1;
		keys = source->finding_keys(result);
		row.keys = &keys;
	}
	/* Reading symbols is slow, so only the trials that a report or a recheck uses get them. */
	if ((result->confirmed || row.keys) && results->symbols)
		trial_result_symbolize(results->symbols, result);
	if (result->confirmed && row.keys && results->target &&
	    add_excerpt(results, result, err) < 0)
		return -1;
	if (result->confirmed && row.keys && results->target && results->symbols)
		versions_take(results->target, symbols_packages(results->symbols), result);
	return store_put_result(results->store, &row, added, err);
}
