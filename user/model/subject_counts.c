#include "model/subject_counts.h"

static const struct codec_field fields[] = {
	OPTIONAL(struct subject_count, subject, "subject"),
	ALWAYS(struct subject_count, count, "count"),
	{ 0 },
};
static const struct codec count_codec = STRUCT_CODEC(struct subject_count, fields);
const struct codec subject_counts_codec = LIST_CODEC(&count_codec);

const char *trial_spec_subject(const struct trial_spec *spec)
{
	const struct fault *fault = spec->faults.items;

	if (!spec->faults.count)
		return NULL;
	if (fault_is_crash(fault))
		return fault->crash.syscall;
	if (fault->kind == FAULT_ALLOC)
		return fault->alloc.function;
	return fault_is_rule(fault) ? fault->call.syscall : fault->config.option;
}

static struct subject_count *find(const struct subject_counts *counts, const char *subject)
{
	VEC_EACH(entry, &counts->list)
		if (strcmp(or_empty(entry->subject), or_empty(subject)) == 0)
			return entry;
	return NULL;
}

void subject_counts_add(struct subject_counts *counts, const char *subject, uint64_t count)
{
	struct subject_count *entry = find(counts, subject);

	if (!entry)
		*(entry = VEC_ADD(&counts->list)) =
			(struct subject_count){ copy_or_null(subject), 0 };
	entry->count += count;
}

uint64_t subject_counts_of(const struct subject_counts *counts, const char *subject)
{
	const struct subject_count *entry = find(counts, subject);

	return entry ? entry->count : 0;
}

static int compare_counts(const void *left, const void *right)
{
	const struct subject_count *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return strcmp(or_empty(a->subject), or_empty(b->subject));
}

void subject_counts_sort(struct subject_counts *counts)
{
	VEC_SORT(&counts->list, compare_counts);
}

void subject_counts_free(struct subject_counts *counts)
{
	codec_free(&subject_counts_codec, counts);
}
