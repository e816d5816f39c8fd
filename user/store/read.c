#include "store/read.h"

#include "store/database.h"
#include "store/rows.h"
#include "store/settings.h"
#include "store/site_state.h"

#include <errno.h>

static int report_damage(void *context, sqlite3_stmt *row, struct error *err)
{
	const struct store *store = context;

	error_fill(err, EIO, "%s/" STORE_FILE " is damaged: %s", store->directory,
		   row_text(row, 0));
	return error_hint(err, "it was left as it is; run the campaign again in another directory");
}

int store_check(struct store *store, struct error *err)
{
	return QUERY(store, report_damage, store, err,
		     "SELECT quick_check FROM pragma_quick_check WHERE quick_check != 'ok'"
		     " UNION ALL SELECT 'the record of trial ' || id || ' is no JSON object'"
		     " FROM trials WHERE iif(json_valid(record), json_type(record) != 'object', 1)"
		     " UNION ALL SELECT 'site ' || id || ' is not JSON' FROM sites"
		     " WHERE NOT json_valid(site) LIMIT 1");
}

int store_manifest(struct store *store, struct manifest *out, struct error *err)
{
	return store_get(store, SETTING_MANIFEST, &manifest_codec, out, err);
}

int store_origin(struct store *store, struct origin *out, struct error *err)
{
	return store_get(store, SETTING_ORIGIN, &origin_codec, out, err);
}

static int take_progress(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	struct store_progress *out = context;

	out->jobs = row_u64(row, 0);
	out->finished = row_u64(row, 1);
	out->redundant = row_u64(row, 2);
	out->budget_spent = row_u64(row, 3);
	return 0;
}

int store_progress(struct store *store, struct store_progress *out, struct error *err)
{
	if (store_get(store, SETTING_SHARD, &shard_codec, &out->shard, err) < 0)
		return -1;
	return QUERY(store, take_progress, out, err,
		     "WITH unfinished AS (SELECT root FROM plan WHERE " IS_UNFINISHED ")"
		     " SELECT sum(parent IS NULL), sum(parent IS NULL AND root NOT IN unfinished),"
		     " sum(state = " STATE_RESERVED " AND root NOT IN unfinished),"
		     " EXISTS (SELECT 1 FROM settings WHERE key = '" SETTING_BUDGET "') FROM plan");
}

struct count_sink {
	void (*take)(void *context, const struct store_count *count);
	void *context;
};

static int take_count(void *context, sqlite3_stmt *row, struct error *err)
{
	const struct count_sink *sink = context;
	struct store_count count = { .subject = or_empty(row_text(row, 0)),
				     .site_state = row_text(row, 2),
				     .count = row_u64(row, 3) };

	if (!count.site_state && !verdict_parse(row_text(row, 1), &count.verdict)) {
		error_fill(err, EINVAL, "a trial has the unknown verdict \"%s\"", row_text(row, 1));
		return error_hint(err, "the store is damaged, or a newer sysfault wrote it");
	}
	sink->take(sink->context, &count);
	return 0;
}

#define TRIAL_COUNTS                                                                               \
	"SELECT " SUBJECT("record") ", verdict, NULL, count(*) FROM trials GROUP BY 1, 2"
#define SITE_COUNTS                                                                                \
	"SELECT " SUBJECT("site") ", NULL, " SITE_STATE ", count(*) FROM " SITES_WITH_TRIALS       \
				  " GROUP BY 1, 3"

int store_each_count(struct store *store,
		     void (*take)(void *context, const struct store_count *count), void *context,
		     struct error *err)
{
	struct count_sink sink = { take, context };

	return QUERY(store, take_count, &sink, err,
		     TRIAL_COUNTS " UNION ALL " SITE_COUNTS " ORDER BY 1");
}

struct skipped_sink {
	void (*take)(void *context, const struct skipped_trial *trial);
	void *context;
};

static int take_skipped(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct skipped_sink *sink = context;
	AUTO(trial_spec_free) struct trial_spec spec = { 0 };

	codec_parse(&trial_spec_codec, row_text(row, 1), &spec);
	sink->take(sink->context,
		   &(struct skipped_trial){ row_u64(row, 0),
					    spec.faults.count ? fault_text(spec.faults.items) : "",
					    or_empty(row_text(row, 2)), row_u64(row, 3) });
	return 0;
}

int store_each_skipped(struct store *store,
		       void (*take)(void *context, const struct skipped_trial *trial),
		       void *context, struct error *err)
{
	struct skipped_sink sink = { take, context };

	return QUERY(store, take_skipped, &sink, err,
		     "SELECT id, spec, reason, state = " STATE_FAILED
		     " FROM plan WHERE state IN (" STATE_FAILED ", " STATE_LEFT_OUT
		     ") ORDER BY id");
}

static int take_result(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct result_sink *sink = context;
	AUTO(trial_result_free) struct trial_result result = row_result(row);

	sink->take(sink->context, &result);
	return 0;
}

int store_each_result(struct store *store, struct result_sink sink, struct error *err)
{
	return QUERY(store, take_result, &sink, err,
		     "SELECT " RESULT_COLUMNS " FROM trials AS t ORDER BY id");
}

int store_stack_of_trial(struct store *store, uint64_t id, struct backtrace *out, struct error *err)
{
	AUTO_FREE char *stack = NULL;

	if (QUERY(store, take_text, &stack, err,
		  "SELECT json_extract(s.site, '$.stack') FROM trials AS t, sites AS s"
		  " WHERE t.id = ? AND s.id = t.site",
		  digits(id).text) < 0)
		return -1;
	if (stack)
		codec_parse(&backtrace_codec, stack, out);
	return 0;
}

static int take_path(void *paths, sqlite3_stmt *row, UNUSED struct error *err)
{
	if (row_text(row, 0))
		strings_add(paths, row_text(row, 0));
	return 0;
}

int store_trial_paths(struct store *store, struct strings *out, struct error *err)
{
	return QUERY(store, take_path, out, err,
		     "SELECT DISTINCT json_extract(record, '$.path') FROM trials");
}

struct site_sink {
	void (*take)(void *context, const struct stored_site *site);
	void *context;
};

static int take_site_stack(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct site_sink *sink = context;
	AUTO(backtrace_free) struct backtrace stack = { 0 };

	codec_parse(&backtrace_codec, or_empty(row_text(row, 2)), &stack);
	sink->take(sink->context,
		   &(struct stored_site){ or_empty(row_text(row, 0)), row_text(row, 1), &stack });
	return 0;
}

int store_each_site_stack(struct store *store,
			  void (*take)(void *context, const struct stored_site *site),
			  void *context, struct error *err)
{
	struct site_sink sink = { take, context };

	return QUERY(store, take_site_stack, &sink, err,
		     "SELECT json_extract(site, '$.syscall'), omitted,"
		     " json_extract(site, '$.stack') FROM sites");
}

int store_each_result_of(struct store *store, const char *finding, uint64_t limit,
			 struct result_sink sink, struct error *err)
{
	return QUERY(store, take_result, &sink, err,
		     "SELECT " RESULT_COLUMNS
		     " FROM trials AS t WHERE finding = ? ORDER BY id LIMIT ?",
		     finding, digits(limit).text);
}

int store_each_unconfirmed(struct store *store, struct result_sink sink, struct error *err)
{
	return QUERY(store, take_result, &sink, err,
		     "SELECT " RESULT_COLUMNS " FROM trials AS t WHERE id IN " BEST_TRIALS
		     " AND NOT confirmed ORDER BY id");
}

int store_unconfirmed_ns(struct store *store, uint64_t *out, struct error *err)
{
	return QUERY(store, take_u64, out, err,
		     "SELECT CAST(total(seconds) * 1e9 AS INTEGER) FROM"
		     " (SELECT min(json_extract(record, '$.duration')) AS seconds FROM trials"
		     " WHERE finding IS NOT NULL GROUP BY finding HAVING NOT max(confirmed))");
}

static int take_string(void *out, sqlite3_stmt *row, UNUSED struct error *err)
{
	strings_add(out, or_empty(row_text(row, 0)));
	return 0;
}

int store_not_covered(struct store *store, uint64_t limit, struct strings *out, struct error *err)
{
	return QUERY(
		store, take_string, out, err,
		"SELECT note.value FROM settings, json_each(settings.value) AS note"
		" WHERE settings.key = '" SETTING_NOT_COVERED "'"
		" UNION SELECT note.value FROM trials, json_each(record, '$.not_covered') AS note"
		" WHERE instr(record, '\"not_covered\"') ORDER BY 1 DESC LIMIT ?",
		digits(limit).text);
}

int store_error_sites(struct store *store, uint64_t *out, struct error *err)
{
	return QUERY(store, take_u64, out, err,
		     "SELECT count(DISTINCT found.value) FROM trials,"
		     " json_each(record, '$.error_sites') AS found"
		     " WHERE instr(record, '\"error_sites\"')");
}

static int keep_result(void *out, sqlite3_stmt *row, UNUSED struct error *err)
{
	*(struct trial_result *)out = row_result(row);
	return 0;
}

int store_next_result(struct store *store, uint64_t after, struct trial_result *out,
		      struct error *err)
{
	return QUERY(store, keep_result, out, err,
		     "SELECT " RESULT_COLUMNS " FROM trials AS t WHERE id > ? ORDER BY id LIMIT 1",
		     digits(after).text);
}

int store_load_result(struct store *store, uint64_t id, struct trial_result *out, struct error *err)
{
	return QUERY(store, keep_result, out, err,
		     "SELECT " RESULT_COLUMNS " FROM trials AS t WHERE id = ?", digits(id).text);
}

int store_example_result(struct store *store, enum verdict verdict, struct trial_result *out,
			 struct error *err)
{
	return QUERY(store, keep_result, out, err,
		     "SELECT " RESULT_COLUMNS
		     " FROM trials AS t WHERE verdict = ? AND finding IS NULL"
		     " ORDER BY json_extract(record, '$.status') IS 0 DESC, id LIMIT 1",
		     verdict_name(verdict));
}

int store_find_result(struct store *store, const char *id, struct trial_result *out,
		      struct error *err)
{
	return QUERY(store, keep_result, out, err,
		     "SELECT " RESULT_COLUMNS
		     " FROM trials AS t WHERE CAST(id AS TEXT) = ?1 OR name = ?1 OR finding = ?1"
		     " ORDER BY CAST(id AS TEXT) = ?1 DESC, confirmed DESC, rank DESC, id LIMIT 1",
		     id);
}

static int take_finding(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	struct finding *finding = VEC_ADD(&((struct findings *)context)->list);

	finding->best = row_result(row);
	finding->id = xstrdup(finding->best.finding);
	finding->trials = row_u64(row, RESULT_COLUMN_COUNT);
	finding->sites = row_u64(row, RESULT_COLUMN_COUNT + 1);
	return 0;
}

int store_findings(struct store *store, struct findings *out, struct error *err)
{
	return QUERY(store, take_finding, out, err,
		     "SELECT " RESULT_COLUMNS ","
		     " (SELECT count(*) FROM trials WHERE finding = t.finding),"
		     " (SELECT count(DISTINCT site) FROM trials WHERE finding = t.finding)"
		     " FROM trials AS t WHERE id IN " BEST_TRIALS " ORDER BY rank DESC, id");
}
