#include "report/imported.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "errorload/load_tree.h"

#include <unistd.h>

#define TREE_DEPTH 5 /* result/APP/MODE/MODEL/FILE */

/*
 * DATA/result/APP/MODE/MODEL/result3.csv comes from DATA/config/APP/MODE/MODEL/run3, and
 * result_random_log3.csv from DATA/config_random_log. NULL for a file outside such a tree.
 */
static char *configuration_dir(const char *path)
{
	AUTO_FREE char *absolute = path_absolute(path);
	const char *name = path_last(absolute), *tree = name + strlen(name);
	const char *baseline = after_prefix(name, "result");

	for (int slashes = 0; slashes < TREE_DEPTH && tree > absolute;)
		slashes += *--tree == '/';

	const char *within = after_prefix(tree, "/result/");

	if (!baseline || !within || within > name)
		return NULL;
	const char *run = baseline + strcspn(baseline, "0123456789");

	return xformat("%.*s/config%.*s/%.*srun%.*s", (int)(tree - absolute), absolute,
		       (int)(run - baseline), baseline, (int)(name - within), within,
		       (int)strspn(run, "0123456789"), run);
}

static void read_configurations(const char *path, struct imported *imported,
				struct strings *warnings)
{
	AUTO_FREE char *directory = configuration_dir(path);
	struct errorload *load = &imported->configurations;
	struct error err;

	if (!directory || access(directory, F_OK) < 0)
		return;
	if (errorload_read_faults(directory, load, warnings, &err) < 0) {
		strings_take(warnings, xformat("%s; %s is shown without its injected values",
					       err.message, path));
		return;
	}
	VEC_EACH(group, &load->groups)
		if (group->name && group->count)
			map_put(&imported->rules, hash_string(HASH_START, group->name),
				load->rules.rules.items[group->first].text);
}

struct trial_result imported_result(const struct imported *imported, const struct summary *summary,
				    size_t index)
{
	static const char *const effects[VERDICT_COUNT] = {
		[VERDICT_SILENT_CORRUPTION] = "silently gives a wrong result",
		[VERDICT_CRASH] = "crashes",
		[VERDICT_HANG] = "hangs",
		[VERDICT_ERROR_EXIT] = "ends with a failure",
		[VERDICT_NO_CHANGE] = "shows no change",
	};
	const struct result_row *row = &imported->rows.items[index];
	const char *rule = map_get(&imported->rules, hash_string(HASH_START, row->id));
	struct trial_result result = {
		.id = index + 1,
		.name = xstrdup(row->id),
		.source = xstrdup(summary->source->name),
		.verdict = row->verdict,
		.fault_kind = FAULT_CALL,
		.call = { .syscall = xstrdup(row->syscall), .rule = copy_or_null(rule) },
		.effect = copy_or_null(effects[row->verdict]),
	};

	if (rule)
		strings_add(&result.faults, rule);
	if (verdict_is_finding(row->verdict, false))
		result.finding = xformat("%s-%s", row->syscall, verdict_name(row->verdict));
	return result;
}

static int compare_findings(const void *left, const void *right)
{
	const struct summary_finding *a = left, *b = right;
	int severity = verdict_severity(b->best.verdict) - verdict_severity(a->best.verdict);

	if (severity)
		return severity;
	if (a->trials != b->trials)
		return a->trials < b->trials ? 1 : -1;
	return strcmp(a->id, b->id);
}

/* The results have no stacks, so a finding is one call with one verdict. */
static void add_findings(const struct imported *imported, struct summary *summary)
{
	struct map seen = { 0 };

	VEC_EACH(row, &imported->rows) {
		uint64_t key = hash_number(hash_string(HASH_START, row->syscall), row->verdict);

		if (!verdict_is_finding(row->verdict, false) || map_get(&seen, key))
			continue;

		struct finding finding = {
			.best = imported_result(imported, summary, row - imported->rows.items),
			.trials =
				summary_coverage_of(summary, row->syscall)->verdicts[row->verdict],
		};

		finding.id = copy_or_null(finding.best.finding);
		summary_add_finding(summary, &finding);
		map_put(&seen, key, row);
	}
	map_free(&seen, NULL);
	VEC_SORT(&summary->findings, compare_findings);
}

int imported_read(const char *path, struct imported *out, struct summary *summary,
		  struct strings *warnings, struct error *err)
{
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, RESULT_CSV_LIMIT, &text, err) < 0)
		return -1;
	if (result_csv_parse(text_string(&text), text.length, &out->rows, err) < 0)
		return error_wrap(err, "%s", path);
	read_configurations(path, out, warnings);
	if (summary_init(summary, CAMPAIGN_SYSCALLS, "the program", path, err) < 0)
		return -1;
	summary->imported = true;
	VEC_EACH(row, &out->rows)
		summary_count_trials(summary, row->syscall, row->verdict, 1);
	add_findings(out, summary);
	return 0;
}

void imported_free(struct imported *imported)
{
	result_rows_free(&imported->rows);
	errorload_free(&imported->configurations);
	map_free(&imported->rules, NULL);
}
