#include "report/imported.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "errorload/load_tree.h"
#include "report/summary.h"

#include <unistd.h>

#define TREE_DEPTH 5 /* result/APP/MODE/MODEL/FILE */

/*
 * DATA/result/APP/MODE/MODEL/result3.csv comes from DATA/config/APP/MODE/MODEL/run3, and
 * result_random_log3.csv from DATA/config_random_log. NULL for a file that lies elsewhere.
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

struct json_object *imported_record(const struct imported *imported, size_t index)
{
	static const char *const effects[VERDICT_COUNT] = {
		[VERDICT_SILENT_CORRUPTION] = "silently gives a wrong result",
		[VERDICT_CRASH] = "crashes",
		[VERDICT_HANG] = "hangs",
		[VERDICT_ERROR_EXIT] = "ends with a failure",
		[VERDICT_NO_CHANGE] = "shows no change",
	};
	const struct result_row *row = &imported->rows.items[index];
	struct json_object *record = json_new_object();
	AUTO_FREE char *finding = xformat("%s-%s", row->syscall, verdict_name(row->verdict));

	json_put_u64(record, "id", index + 1);
	json_put_string(record, "name", row->id);
	json_put_string(record, "verdict", verdict_name(row->verdict));
	json_put_string(record, "syscall", row->syscall);
	json_put_string(record, "rule",
			map_get(&imported->rules, hash_string(HASH_START, row->id)));
	json_put_string(record, "effect", effects[row->verdict]);
	if (verdict_severity(row->verdict))
		json_put_string(record, "finding", finding);
	return record;
}

static int compare_findings(const void *left, const void *right)
{
	struct json_object *a = *(struct json_object *const *)left;
	struct json_object *b = *(struct json_object *const *)right;
	int harm = verdict_severity(verdict_named(json_text(b, "verdict"))) -
		   verdict_severity(verdict_named(json_text(a, "verdict")));
	int trials = (int)json_number(b, "trials") - (int)json_number(a, "trials");

	return harm ? harm : trials ? trials : strcmp(json_text(a, "id"), json_text(b, "id"));
}

/* With no stacks to go by, a finding is one call and one verdict. */
static void add_findings(const struct imported *imported, struct json_object *summary)
{
	struct map seen = { 0 };

	VEC_EACH(row, &imported->rows) {
		uint64_t key = hash_number(hash_string(HASH_START, row->syscall), row->verdict);

		if (!verdict_severity(row->verdict) || map_get(&seen, key))
			continue;
		AUTO_JSON struct json_object *record =
			imported_record(imported, row - imported->rows.items);
		struct json_object *finding =
			summary_add_finding(summary, json_text(record, "finding"), record);
		struct json_object *tally =
			json_child(json_child(summary, "coverage"), row->syscall);

		json_object_object_del(finding, "finding");
		json_put_u64(finding, "trials", summary_trials(tally, row->verdict));
		map_put(&seen, key, finding);
	}
	map_free(&seen, NULL);
	json_object_array_sort(json_child(summary, "findings"), compare_findings);
}

int imported_read(const char *path, struct imported *out, struct json_object **summary,
		  struct strings *warnings, struct error *err)
{
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, RESULT_CSV_LIMIT, &text, err) < 0)
		return -1;
	if (result_csv_parse(text_string(&text), text.length, &out->rows, err) < 0)
		return error_wrap(err, "%s", path);
	read_configurations(path, out, warnings);
	*summary = summary_new("imported", "the program", path);
	VEC_EACH(row, &out->rows)
		summary_count(*summary, row->syscall, row->verdict, 1);
	add_findings(out, *summary);
	return 0;
}

void imported_free(struct imported *imported)
{
	result_rows_free(&imported->rows);
	errorload_free(&imported->configurations);
	map_free(&imported->rules, NULL);
}
