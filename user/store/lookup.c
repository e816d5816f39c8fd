#include "store/lookup.h"

#include "store/database.h"

static int take_id(void *out, sqlite3_stmt *row, UNUSED struct error *err)
{
	strings_add(out, row_text(row, 0));
	return 0;
}

int store_findings_with_keys(struct store *store, const struct finding_keys *keys,
			     struct strings *out, struct error *err)
{
	return QUERY(store, take_id, out, err,
		     "SELECT DISTINCT finding FROM trials WHERE finding IS NOT NULL"
		     " AND (code_key = ?1 OR (file_key = ?2 AND ?2 != ''))",
		     keys->code, keys->file);
}

static int take_file(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct site_file_sink *sink = context;

	sink->take(sink->context, strtoull(or_empty(row_text(row, 0)), NULL, 16),
		   or_empty(row_text(row, 1)), or_empty(row_text(row, 2)));
	return 0;
}

int store_each_site_file(struct store *store, struct site_file_sink sink, struct error *err)
{
	return QUERY(
		store, take_file, &sink, err,
		"SELECT json_extract(site, '$.site'), json_extract(site, '$.syscall'),"
		" member.value FROM sites, json_tree(site) AS member WHERE member.key = 'path'");
}
