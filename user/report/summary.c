#include "report/summary.h"

#include "base/hash.h"
#include "report/describe.h"
#include "sources/registry.h"

int summary_init(struct summary *summary, const char *kind, const char *target, const char *command,
		 struct error *err)
{
	summary->source = source_of_campaign(kind);
	if (!summary->source)
		return error_unknown_name(err, "the campaign", "kind", kind);
	summary->terms = describe_terms(description_of_source(summary->source));
	summary->target = xstrdup(target);
	summary->command = xstrdup(command);
	return 0;
}

static void summary_finding_free(struct summary_finding *finding)
{
	free(finding->id);
	trial_result_free(&finding->best);
	free(finding->sentence);
	free(finding->replay);
	signature_free(&finding->signature);
	VEC_EACH(variant, &finding->variants)
		free(variant->text);
	VEC_FREE(&finding->variants);
	free(finding->note);
}

static void unrun_trials_free(struct unrun_trials *trials)
{
	VEC_EACH(trial, &trials->list) {
		free(trial->fault);
		free(trial->reason);
	}
	VEC_FREE(&trials->list);
}

void summary_free(struct summary *summary)
{
	free(summary->target);
	free(summary->command);
	free(summary->partial);
	VEC_EACH(entry, &summary->coverage)
		free(entry->subject);
	VEC_FREE(&summary->coverage);
	map_free(&summary->coverage_index, NULL);
	VEC_EACH(finding, &summary->findings)
		summary_finding_free(finding);
	VEC_FREE(&summary->findings);
	free(summary->replay);
	free(summary->directory);
	origin_free(&summary->origin);
	untried_free(&summary->untried);
	unrun_trials_free(&summary->left_out);
	unrun_trials_free(&summary->errors);
	VEC_EACH(remark, &summary->remarks) {
		free(remark->sentence);
		free(remark->evidence);
		free(remark->replay);
	}
	VEC_FREE(&summary->remarks);
	strings_free(&summary->not_covered);
	known_list_free(&summary->fixed);
	known_list_free(&summary->unseen);
}

static struct tally *find_tally(const struct summary *summary, const char *subject)
{
	size_t number =
		(uintptr_t)map_get(&summary->coverage_index, hash_string(HASH_START, subject));

	return number ? &summary->coverage.items[number - 1].tally : NULL;
}

const struct tally *summary_coverage_of(const struct summary *summary, const char *subject)
{
	return find_tally(summary, subject);
}

static struct tally *find_or_add_tally(struct summary *summary, const char *subject)
{
	struct tally *tally = find_tally(summary, subject);

	if (tally)
		return tally;

	struct coverage *entry = VEC_ADD(&summary->coverage);

	entry->subject = xstrdup(subject);
	map_put(&summary->coverage_index, hash_string(HASH_START, subject),
		(void *)summary->coverage.count);
	return &entry->tally;
}

void summary_count_trials(struct summary *summary, const char *subject, enum verdict verdict,
			  uint64_t count)
{
	summary->total.verdicts[verdict] += count;
	find_or_add_tally(summary, subject)->verdicts[verdict] += count;
}

void summary_count_sites(struct summary *summary, const char *subject, enum site_state state,
			 uint64_t count)
{
	summary->total.sites[state] += count;
	find_or_add_tally(summary, subject)->sites[state] += count;
}

struct summary_finding *summary_add_finding(struct summary *summary, struct finding *finding)
{
	struct summary_finding *added = VEC_ADD(&summary->findings);
	const struct trial_result *best = &finding->best;

	*added = (struct summary_finding){
		.id = finding->id,
		.best = *best,
		.trials = finding->trials,
		.sites = finding->sites,
		.sentence = describe_sentence(description_of(best), summary->target, best),
		.replay =
			summary->replay ? xformat("%s %" PRIu64, summary->replay, best->id) : NULL,
		.signature = signature_of(best, summary->terms->subject_kind),
	};
	*finding = (struct finding){ 0 };
	return added;
}

struct signature_list summary_signatures(const struct summary *summary)
{
	struct signature_list list = { 0 };

	VEC_EACH(finding, &summary->findings)
		*VEC_ADD(&list.signatures) = &finding->signature;
	return list;
}

bool summary_tested_nothing(const struct summary *summary)
{
	bool is_empty_shard = summary->partial && !summary->planned;

	return !tally_tested(&summary->total) && !is_empty_shard;
}

size_t summary_new_findings(const struct summary *summary)
{
	size_t count = 0;

	VEC_EACH(finding, &summary->findings)
		count += !finding->known;
	return count;
}

uint64_t tally_trials(const struct tally *tally)
{
	uint64_t trials = 0;

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		trials += tally->verdicts[verdict];
	return trials;
}

uint64_t tally_tested(const struct tally *tally)
{
	uint64_t tested = 0;

	for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
		tested += verdict_is_a_test(verdict) ? tally->verdicts[verdict] : 0;
	return tested;
}

double tally_percent(const struct tally *tally, enum verdict verdict)
{
	uint64_t trials = tally_trials(tally);

	return trials ? 100 * (double)tally->verdicts[verdict] / (double)trials : 0;
}

char *finding_trials_text(const struct summary_finding *finding)
{
	struct text text = { 0 };

	text_format(&text, "%" PRIu64 " trial%s", finding->trials, plural(finding->trials));
	if (finding->sites > 1)
		text_format(&text, " at %" PRIu64 " sites", finding->sites);
	if (!finding->replay)
		text_format(&text, ", such as %s", or_empty(finding->best.name));
	else if (finding->best.confirmed)
		text_add(&text, "; confirmed by running it again");
	else
		text_add(&text, "; not confirmed yet");
	return text_take(&text);
}
