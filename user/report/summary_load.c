#include "report/summary_load.h"

#include "base/path.h"
#include "base/quote.h"
#include "report/describe.h"
#include "store/read.h"
#include "store/settings.h"

#define MAX_VARIANTS 12
#define MAX_NOT_COVERED 100

/* A command that works from any directory, whether or not sysfault is installed. */
static char *replay_command(const char *directory)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *found = path_find_program("sysfault");
	AUTO_FREE char *installed = found ? realpath(found, NULL) : NULL;
	AUTO(strings_free) struct strings argv = { 0 };

	strings_add(&argv,
		    !self || (installed && strcmp(self, installed) == 0) ? "sysfault" : self);
	strings_add(&argv, "replay");
	strings_take(&argv, path_absolute(directory));
	return quote_command(&argv);
}

struct count_reader {
	struct summary *summary;
	char *unknown_state; /* the first site state that this version does not know */
};

static void take_count(void *context, const struct store_count *count)
{
	struct count_reader *reader = context;
	AUTO_FREE char *subject = quote_string(count->subject);
	enum site_state state = SITE_FAULTED;

	if (!count->site_state)
		summary_count_trials(reader->summary, subject, count->verdict, count->count);
	else if (site_state_parse(count->site_state, &state))
		summary_count_sites(reader->summary, subject, state, count->count);
	else if (!reader->unknown_state)
		reader->unknown_state = xstrdup(count->site_state);
}

static int load_counts(struct store *store, struct summary *summary, struct error *err)
{
	struct count_reader reader = { .summary = summary };
	int result = store_each_count(store, take_count, &reader, err);

	if (result == 0 && reader.unknown_state)
		result = error_unknown_name(err, "a site", "state", reader.unknown_state);
	free(reader.unknown_state);
	return result;
}

static void take_skipped(void *context, const struct skipped_trial *trial)
{
	struct summary *summary = context;
	struct unrun_trials *trials = trial->failed ? &summary->errors : &summary->left_out;

	*VEC_ADD(&trials->list) = (struct unrun_trial){ trial->id, xstrdup(or_empty(trial->fault)),
							xstrdup(or_empty(trial->reason)) };
}

static void take_variant(void *context, struct trial_result *result)
{
	struct summary_finding *finding = context;
	const struct trial_description_ops *ops = description_of(result);

	if (result->id != finding->best.id && ops->variant)
		*VEC_ADD(&finding->variants) =
			(struct variant){ result->id, xstrdup(or_empty(ops->variant(result))) };
}

static int load_findings(struct store *store, struct summary *summary, struct error *err)
{
	AUTO(findings_free) struct findings findings = { 0 };

	if (store_findings(store, &findings, err) < 0)
		return -1;
	VEC_EACH(stored, &findings.list) {
		if (check_source(&stored->best, err) < 0)
			return -1;

		struct summary_finding *finding = summary_add_finding(summary, stored);

		finding->lists_variants = description_of(&finding->best)->variant != NULL;
		if (finding->lists_variants &&
		    store_each_result_of(store, finding->id, MAX_VARIANTS,
					 (struct result_sink){ take_variant, finding }, err) < 0)
			return -1;
	}
	return 0;
}

static int load_remarks(struct store *store, struct summary *summary, struct error *err)
{
	static const enum verdict verdicts[] = { VERDICT_NOT_DURABLE, VERDICT_NEEDS_CLEANUP };

	for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
		AUTO(trial_result_free) struct trial_result example = { 0 };

		if (summary->total.verdicts[verdicts[i]] &&
		    store_example_result(store, verdicts[i], &example, err) < 0)
			return -1;
		if (example.id)
			*VEC_ADD(&summary->remarks) = (struct remark){
				verdicts[i],
				describe_sentence(description_of(&example), summary->target,
						  &example),
				xstrdup(or_empty(example.evidence)),
				xformat("%s %" PRIu64, summary->replay, example.id),
			};
	}
	return 0;
}

static int load_scope(struct store *store, const struct manifest *manifest, struct summary *summary,
		      struct error *err)
{
	AUTO_FREE char *setting = NULL;
	bool is_test_suite = false;
	struct plan_options options = {
		.every_call = manifest->faults || strcmp(or_empty(manifest->plan), "calls") == 0,
		.depth = manifest->depth,
	};

	if (store_get_text(store, SETTING_NOT_COVERED, &setting, err) < 0 ||
	    store_get(store, SETTING_TEST_SUITE, &bool_codec, &is_test_suite, err) < 0 ||
	    store_not_covered(store, MAX_NOT_COVERED, &summary->not_covered, err) < 0)
		return -1;
	for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++)
		if (strstr(or_empty(manifest->kinds), fault_kind_codec.names[kind]))
			options.kinds |= KIND_BIT(kind);
	if (is_test_suite && !options.kinds)
		options.kinds = KIND_BIT(FAULT_CALL);
	summary->kinds = setting ? plan_kinds(&options) : KIND_BIT(FAULT_CALL);
	summary->depth = setting ? plan_depth(&options) : 1;
	summary->directory = copy_or_null(json_object_get_string(
		json_member(json_root(manifest->target), "directory").value));
	summary->durable =
		json_object_get_boolean(json_member(json_root(manifest->target), "durable").value);
	return 0;
}

/* Needs the summary's scope. */
static int load_untried(struct store *store, const struct manifest *manifest,
			const struct store_progress *progress, struct summary *summary,
			struct error *err)
{
	/* The store has only the digest of an errorload. */
	struct errorload some_errorload = { 0 };
	const struct plan_options options = { .kinds = summary->kinds,
					      .faults = manifest->faults ? &some_errorload : NULL,
					      .sample = manifest->sample };
	const struct untried_request request = { summary->source, &options, progress->jobs,
						 progress->budget_spent };

	return untried_load(store, &request, &summary->untried, err);
}

/* A new string, or NULL if the campaign is complete. */
static char *partial_reason(const struct summary *summary, const struct store_progress *progress)
{
	size_t errors = summary->errors.list.count;

	if (progress->shard.count > 1)
		return xformat("it is shard %" PRIu64 " of %" PRIu64, progress->shard.index,
			       progress->shard.count);
	/* Trials that could not be run count as unfinished. */
	if (progress->budget_spent && progress->finished + errors < progress->jobs)
		return xstrdup("its budget ran out");
	if (errors)
		return xformat("%zu trial%s could not be run", errors, plural(errors));
	if (progress->finished < progress->jobs)
		return xstrdup("it has not finished");
	VEC_EACH(finding, &summary->findings)
		if (!finding->best.confirmed)
			return xstrdup("it has not confirmed its findings");
	return NULL;
}

int summary_load(struct store *store, const char *directory, struct summary *out, struct error *err)
{
	AUTO(manifest_free) struct manifest manifest = { 0 };
	struct store_progress progress = { 0 };

	if (store_check(store, err) < 0 || store_manifest(store, &manifest, err) < 0 ||
	    store_origin(store, &out->origin, err) < 0 ||
	    store_progress(store, &progress, err) < 0 ||
	    store_error_sites(store, &out->error_sites, err) < 0 ||
	    store_each_skipped(store, take_skipped, out, err) < 0)
		return -1;
	out->replay = replay_command(directory);
	if (summary_init(out, manifest_kind(&manifest), or_empty(manifest.name),
			 or_empty(manifest.command), err) < 0 ||
	    load_counts(store, out, err) < 0 || load_findings(store, out, err) < 0 ||
	    load_remarks(store, out, err) < 0 || load_scope(store, &manifest, out, err) < 0 ||
	    load_untried(store, &manifest, &progress, out, err) < 0)
		return error_wrap(err, "%s", directory);
	out->sample = manifest.sample;
	out->planned = progress.jobs;
	out->finished = progress.finished;
	out->redundant = progress.redundant;
	out->partial = partial_reason(out, &progress);
	return 0;
}
