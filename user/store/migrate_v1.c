/*
 * Version 1 kept its plan in the table `jobs`. A job was a JSON array of a trial and its
 * follow-ups. Each had either "rules" or the keys of a mutant, beside the keys of the trial itself.
 */
#include "store/migrate_v1.h"

#include "model/input_files.h"
#include "store/plan.h"
#include "store/settings.h"

#include <sys/stat.h>

static const char rename_old[] = "ALTER TABLE trials RENAME TO old_trials;" TRIALS_SCHEMA;

static const char move_results[] =
	"INSERT INTO trials SELECT id, name, site, verdict, defect, place, object, rank, confirmed,"
	" iif(json_valid(spec), json_extract(spec, '$.reaction'), NULL), record, stdout, stderr"
	" FROM old_trials;"
	"UPDATE plan SET state = " STATE_DONE " WHERE id IN (SELECT id FROM trials);"
	"UPDATE plan SET state = " STATE_LEFT_OUT ", reason = (SELECT left_out FROM jobs"
	" WHERE jobs.id = root) WHERE root IN (SELECT id FROM jobs WHERE left_out IS NOT NULL);"
	"DROP TABLE old_trials; DROP TABLE jobs; PRAGMA user_version = 2";

static void add_fault(struct trial_spec *spec, enum fault_kind kind, struct json_object *old)
{
	struct fault *fault = VEC_ADD(&spec->faults);

	/* Apart from "kind", a fault has the keys that it had. */
	fault->kind = kind;
	codec_decode(&fault_codec, old, fault);
}

static void convert_trial(struct json_object *old, struct trial_spec *spec)
{
	struct json_object *rules = json_child(old, "rules");
	enum fault_kind kind = json_child(old, "mutant") ? FAULT_CONFIG : FAULT_CALL;

	codec_decode(&trial_spec_codec, old, spec);
	free(spec->source);
	spec->source = xstrdup(fault_kind_codec.names[kind]);
	if (kind == FAULT_CONFIG) {
		add_fault(spec, kind, old);
	} else if (spec->has_site) {
		json_put_string(old, "rule", json_text(json_at(rules, 0), "rule"));
		add_fault(spec, kind, old);
	} else {
		for (size_t i = 0; i < json_count(rules); i++)
			add_fault(spec, kind, json_at(rules, i));
	}
}

static int convert_job(void *context, sqlite3_stmt *row, struct error *err)
{
	struct store *store = context;
	AUTO_JSON struct json_object *job = json_parse_leniently(row_text(row, 1));
	AUTO(trial_spec_free) struct trial_spec first = { 0 };
	struct trial_spec *spec = &first;

	for (size_t i = 0; i < json_count(job); i++) {
		if (!json_object_is_type(json_at(job, i), json_type_object))
			return error_set(err,
					 "%s is damaged: a trial of its plan is no JSON object",
					 store->path);
		if (i)
			spec = spec->follow_up = NEW(struct trial_spec);
		convert_trial(json_at(job, i), spec);
	}
	store->next_trial = row_u64(row, 0);
	return store_add_trial(store, &first, err);
}

/* The two digests of the plan were hashes of its JSON. */
static int convert_settings(struct store *store, struct error *err)
{
	AUTO(manifest_free) struct manifest present = { 0 };
	AUTO(manifest_free) struct manifest planned = { 0 };
	AUTO_FREE char *old_plan = NULL;

	if (store_get(store, SETTING_MANIFEST, &manifest_codec, &present, err) < 0 ||
	    store_get_text(store, SETTING_PLAN, &old_plan, err) < 0)
		return -1;
	AUTO_JSON struct json_object *pair = json_parse_leniently(or_empty(old_plan));

	codec_parse(&manifest_codec, json_string_at(pair, 1), &planned);
	if (present.mutants)
		present.mutants = planned.mutants = store->plan_digest;
	if (store_set(store, SETTING_MANIFEST, &manifest_codec, &present, err) < 0)
		return -1;
	return store_identify_plan(store, &planned, err);
}

/* Version 1 did not record the inputs. All that is known is that they are not newer than it. */
static int note_last_write(struct store *store, struct error *err)
{
	struct stat info;

	if (stat(store->path, &info) < 0)
		return error_sys(err, "%s", store->path);
	const struct input_files inputs = { .unrecorded_until_ns = timespec_ns(info.st_mtim) };

	return store_set(store, SETTING_INPUTS, &input_files_codec, &inputs, err);
}

int migrate_from_v1(struct store *store, struct error *err)
{
	if (database_begin(store, err) < 0 || note_last_write(store, err) < 0 ||
	    database_exec(store, rename_old, err) < 0 ||
	    QUERY(store, convert_job, store, err, "SELECT id, trials FROM jobs ORDER BY id") < 0 ||
	    convert_settings(store, err) < 0)
		return -1;
	return database_exec(store, move_results, err);
}
