#include "report/known.h"

#include "report/known_match.h"
#include "report/summary_load.h"

#include <sys/stat.h>

void known_collect(const struct summary *summary, struct known_list *out)
{
	VEC_EACH(finding, &summary->findings)
		known_list_add(out, finding->sentence, finding->note, &finding->signature);
	VEC_EACH(entry, &summary->unseen.entries)
		known_list_add(out, entry->sentence, entry->note, &entry->signature);
}

static int read_campaign(const char *directory, struct known_list *out, struct error *err)
{
	AUTO(store_close_at) struct store *store = NULL;
	AUTO(summary_free) struct summary summary = { 0 };

	if (store_open_snapshot(directory, &store, err) < 0 ||
	    summary_load(store, directory, &summary, err) < 0)
		return -1;
	known_collect(&summary, out);
	return 0;
}

static int read_file(const char *path, struct known_list *out, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (json_read_file(path, &document, err) < 0)
		return -1;
	return known_list_parse(document, out, err) < 0 ? error_wrap(err, "%s", path) : 0;
}

int known_read(const char *path, struct known_list *out, struct error *err)
{
	struct stat info;
	bool is_directory = stat(path, &info) == 0 && S_ISDIR(info.st_mode);

	if ((is_directory ? read_campaign(path, out, err) : read_file(path, out, err)) == 0)
		return 0;
	if (!err->hint[0])
		error_advise(err, "give a campaign's directory, or the file that "
				  "`sysfault report DIR --format known` writes");
	return error_wrap(err, "--known");
}

/* Any kind of fault may be the one that shows a loss of data. */
static bool has_faults_for(const struct summary *summary, const struct signature *signature)
{
	enum verdict verdict = signature->verdict;
	unsigned needed = KIND_BIT(signature->kind);

	if (signature->depth > summary->depth)
		return false;
	if (verdict == VERDICT_NOT_DURABLE)
		return summary->durable && summary->kinds & KIND_BIT(FAULT_POWER_CUT);
	if (verdict == VERDICT_DATA_LOSS)
		needed |= KIND_BIT(FAULT_KILL) | KIND_BIT(FAULT_POWER_CUT);
	return (summary->imported && signature->kind == FAULT_CALL) ||
	       (summary->kinds & needed) == needed;
}

/* A finding that is absent is fixed only if the campaign looked for it. */
static bool looked_for(const struct summary *summary, const struct signature *signature)
{
	const struct tally *covered = summary_coverage_of(summary, signature->subject);

	if (summary->partial || summary->sample || !has_faults_for(summary, signature))
		return false;
	if (covered)
		return tally_tested(covered) > 0;
	/* A call that the program no longer makes cannot fail. */
	return summary->terms->discovers_subjects && tally_tested(&summary->total) > 0;
}

int known_apply(const struct known_list *known, struct store *store, struct summary *summary,
		struct error *err)
{
	AUTO(reach_free) struct reach reach = { 0 };
	AUTO_FREE bool *seen = xcalloc(known->entries.count, sizeof(*seen));

	if ((store && reach_load(store, &reach, err) < 0) ||
	    known_match(known, store, &reach, summary, seen, err) < 0)
		return -1;
	summary->compared = true;
	for (size_t i = 0; i < known->entries.count; i++) {
		const struct known_entry *entry = &known->entries.items[i];
		const struct signature *signature = &entry->signature;

		/* One file may serve several kinds of campaign. */
		if (seen[i] || signature->subject_kind != summary->terms->subject_kind)
			continue;
		bool fixed = looked_for(summary, signature) && !reach_left_out(&reach, signature);

		known_list_add(fixed ? &summary->fixed : &summary->unseen, entry->sentence,
			       entry->note, signature);
	}
	return 0;
}
