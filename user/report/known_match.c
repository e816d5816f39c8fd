/*
 * A finding in C or C++ is compared by its best trial. One in another language stands for a line,
 * at which several calls may fail, so it is compared by all of its trials.
 */
#include "report/known_match.h"

#include "store/read.h"

/* From the closest. */
enum fit {
	FIT_EXACT,
	FIT_CODE,     /* the call, the functions, and the file's name without what varies */
	FIT_FUNCTION, /* the innermost function and the file */
	FIT_RENAMED,  /* the call and the file */
	FIT_NATIVE,   /* the same, for an entry that names only the runtime's native functions */
	FIT_NONE,
};

struct keyed {
	struct signature signature;
	uint64_t keys[MATCH_LEVEL_COUNT], without_code;
};

/* The signature is borrowed. */
static struct keyed keyed_of(const struct signature *signature)
{
	struct keyed keyed = { *signature, .without_code = signature_key_without_code(signature) };

	for (enum match_level level = 0; level < MATCH_LEVEL_COUNT; level++)
		keyed.keys[level] = signature_key(signature, level);
	return keyed;
}

static bool are_equal(const char *one, const char *other)
{
	return one && other && strcmp(one, other) == 0;
}

static const char *innermost(const struct strings *functions)
{
	return functions->count ? functions->items[0] : NULL;
}

static enum fit fit_of(const struct keyed *entry, const struct keyed *trial,
		       const struct reach *reach)
{
	const struct signature *old = &entry->signature, *new = &trial->signature;

	if (old->verdict != new->verdict || old->subject_kind != new->subject_kind)
		return FIT_NONE;
	if (entry->keys[MATCH_EXACT] == trial->keys[MATCH_EXACT])
		return FIT_EXACT;
	if (entry->keys[MATCH_CODE] == trial->keys[MATCH_CODE])
		return FIT_CODE;

	bool same_file = are_equal(old->path, new->path);
	bool same_call = same_file && are_equal(old->subject, new->subject);

	/* A name that the program still uses was not generated, so a similar one is another file.
	 */
	if (!old->language || !new->language)
		return same_call || (new->language && entry->without_code == trial->without_code &&
				     !reach_has_path(reach, old))
			       ? FIT_NATIVE
			       : FIT_NONE;
	if (old->crash_in.count || new->crash_in.count)
		return are_equal(innermost(&old->crash_in), innermost(&new->crash_in)) && same_call
			       ? FIT_FUNCTION
			       : FIT_NONE;
	if (same_file && are_equal(innermost(&old->called_from), innermost(&new->called_from)))
		return FIT_FUNCTION;
	return same_call && !reach_has_function(reach, old) ? FIT_RENAMED : FIT_NONE;
}

struct pair {
	struct summary_finding *finding;
	size_t entry;
	enum fit fit;
};

struct matching {
	const struct known_list *known;
	const struct reach *reach;
	struct keyed *entries;
	VEC(struct pair) pairs;
	/* Of the finding that is being compared. */
	enum subject_kind subject_kind;
	enum fit *fits;
};

static void matching_free(struct matching *matching)
{
	free(matching->entries);
	free(matching->fits);
	VEC_FREE(&matching->pairs);
}

static void compare_trial(void *context, struct trial_result *result)
{
	struct matching *matching = context;
	AUTO(signature_free) struct signature own = signature_of(result, matching->subject_kind);
	struct keyed trial = keyed_of(&own);

	for (size_t i = 0; i < matching->known->entries.count; i++) {
		enum fit fit = fit_of(&matching->entries[i], &trial, matching->reach);

		if (fit < matching->fits[i])
			matching->fits[i] = fit;
	}
}

static int find_pairs(struct matching *matching, struct store *store,
		      struct summary_finding *finding, struct error *err)
{
	size_t count = matching->known->entries.count;

	for (size_t i = 0; i < count; i++)
		matching->fits[i] = FIT_NONE;
	if (store_each_result_of(store, finding->id, finding->trials,
				 (struct result_sink){ compare_trial, matching }, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (matching->fits[i] != FIT_NONE)
			*VEC_ADD(&matching->pairs) = (struct pair){ finding, i, matching->fits[i] };
	return 0;
}

static void excuse(struct summary_finding *finding, const struct known_entry *entry)
{
	finding->known = true;
	if (!finding->note)
		finding->note = copy_or_null(entry->note);
}

/*
 * An entry excuses one finding. A native one may excuse several, since one native stack served
 * many lines. Entries that fit a finding which another has excused are not fixed either.
 */
static void choose_pairs(const struct matching *matching, bool *seen)
{
	const struct known_entry *entries = matching->known->entries.items;

	for (enum fit fit = 0; fit < FIT_NONE; fit++) {
		VEC_EACH(pair, &matching->pairs) {
			if (pair->fit != fit || pair->finding->known ||
			    (seen[pair->entry] && entries[pair->entry].signature.language))
				continue;
			excuse(pair->finding, &entries[pair->entry]);
			seen[pair->entry] = true;
		}
	}
	VEC_EACH(pair, &matching->pairs) {
		if (seen[pair->entry])
			continue;
		excuse(pair->finding, &entries[pair->entry]);
		seen[pair->entry] = true;
	}
}

static void match_native(const struct known_list *known, struct summary *summary, bool *seen)
{
	AUTO(signature_list_free) struct signature_list current = { 0 };
	AUTO(signature_list_free) struct signature_list accepted = known_list_signatures(known);
	size_t next = 0;

	VEC_EACH(finding, &summary->findings)
		if (!finding->signature.language)
			*VEC_ADD(&current.signatures) = &finding->signature;

	AUTO_FREE size_t *matches = signatures_match(&current, &accepted);

	VEC_EACH(finding, &summary->findings) {
		size_t match = finding->signature.language ? NO_MATCH : matches[next++];

		if (match == NO_MATCH)
			continue;
		excuse(finding, &known->entries.items[match]);
		seen[match] = true;
	}
}

/* Earlier versions made one finding, and so one entry, of all outcomes of an option's verdict. */
static void match_every_outcome(const struct known_list *known, struct summary *summary, bool *seen)
{
	VEC_EACH(entry, &known->entries) {
		const struct signature *old = &entry->signature;

		if (old->subject_kind != SUBJECT_OPTION || old->step)
			continue;
		VEC_EACH(finding, &summary->findings) {
			const struct signature *new = &finding->signature;

			if (!new->step || new->subject_kind != SUBJECT_OPTION ||
			    new->verdict != old->verdict || !are_equal(new->subject, old->subject))
				continue;
			excuse(finding, entry);
			seen[entry - known->entries.items] = true;
		}
	}
}

int known_match(const struct known_list *known, struct store *store, const struct reach *reach,
		struct summary *summary, bool *seen, struct error *err)
{
	size_t count = known->entries.count;
	AUTO(matching_free)
	struct matching matching = { known, reach, xcalloc(count, sizeof(struct keyed)),
				     .subject_kind = summary->terms->subject_kind,
				     .fits = xcalloc(count, sizeof(enum fit)) };

	for (size_t i = 0; i < count; i++)
		matching.entries[i] = keyed_of(&known->entries.items[i].signature);
	match_native(known, summary, seen);
	match_every_outcome(known, summary, seen);
	VEC_EACH(finding, &summary->findings)
		if (finding->signature.language && find_pairs(&matching, store, finding, err) < 0)
			return -1;
	choose_pairs(&matching, seen);
	return 0;
}
