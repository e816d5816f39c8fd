#include "store/write.h"

#include "store/database.h"

/* The lowest id wins, so the order of the trials does not matter. */
int store_join_findings(struct store *store, uint64_t trial, struct error *err)
{
	return RUN(
		store, err,
		"WITH this AS (SELECT finding, code_key, file_key FROM trials WHERE id = ?1),"
		" linked(finding) AS MATERIALIZED (VALUES ((SELECT finding FROM this)),"
		" ((SELECT finding FROM trials WHERE code_key = (SELECT code_key FROM this)"
		"   AND id != ?1 LIMIT 1)),"
		" ((SELECT finding FROM trials WHERE file_key = (SELECT file_key FROM this)"
		"   AND id != ?1 LIMIT 1)))"
		" UPDATE trials SET finding = (SELECT min(finding) FROM linked) WHERE finding IN"
		" (SELECT finding FROM linked WHERE finding > (SELECT min(finding) FROM linked))",
		digits(trial).text);
}

static int insert_result(struct store *store, const struct trial_row *row, struct error *err)
{
	const struct trial_result *result = row->result;
	const struct finding_keys *keys = row->keys;
	const struct digits site = digits(row->spec->site);
	AUTO_FREE char *record = codec_print(&trial_record_codec, result);
	const char *code = keys ? keys->code : NULL;

	return RUN(store, err, "INSERT OR REPLACE INTO trials VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
		   digits(row->spec->id).text, row->spec->name,
		   row->spec->has_site ? site.text : NULL, verdict_name(result->verdict),
		   keys && result->finding ? result->finding : code, code,
		   keys && keys->file[0] ? keys->file : NULL, digits(keys ? keys->rank : 0).text,
		   digits(result->confirmed).text, result->observation, record,
		   or_empty(result->out), or_empty(result->err));
}

static int set_state(struct store *store, uint64_t id, const char *state, const char *reason,
		     struct error *err)
{
	return RUN(store, err, "UPDATE plan SET state = ?, reason = ? WHERE id = ?", state, reason,
		   digits(id).text);
}

static int put_result(struct store *store, const struct trial_row *row, struct trial_ids *added,
		      struct error *err)
{
	uint64_t id = row->spec->id;

	if (insert_result(store, row, err) < 0 || set_state(store, id, STATE_DONE, NULL, err) < 0)
		return -1;
	for (size_t i = 0; row->uncovered && i < row->uncovered->list.count; i++)
		if (store_add_uncovered(store, id, &row->uncovered->list.items[i], added, err) < 0)
			return -1;
	return row->keys ? store_join_findings(store, id, err) : 0;
}

int store_put_result(struct store *store, const struct trial_row *row, struct trial_ids *added,
		     struct error *err)
{
	if (database_begin(store, err) < 0)
		return -1;
	return database_end(store, put_result(store, row, added, err), err);
}

int store_leave_out(struct store *store, uint64_t id, const char *reason, struct error *err)
{
	if (database_begin(store, err) < 0)
		return -1;
	int result = RUN(
		store, err,
		"WITH RECURSIVE chain(id) AS (VALUES(0 + ?1) UNION SELECT plan.id FROM plan, chain"
		" WHERE plan.id = chain.id + 1 AND state = " STATE_RESERVED ")"
		" UPDATE plan SET state = " STATE_LEFT_OUT ", reason = ?2 WHERE id IN chain",
		digits(id).text, reason);

	return database_end(store, result, err);
}

int store_mark_failed(struct store *store, uint64_t id, const char *reason, struct error *err)
{
	if (database_begin(store, err) < 0)
		return -1;
	return database_end(store, set_state(store, id, STATE_FAILED, reason, err), err);
}
