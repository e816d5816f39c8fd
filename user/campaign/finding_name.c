#include "campaign/finding_name.h"

#include "base/number.h"
#include "store/read.h"

#include <errno.h>

static int result_numbered(struct store *store, const char *directory, const char *name,
			   struct trial_result *out, struct error *err)
{
	AUTO(findings_free) struct findings findings = { 0 };
	uint64_t number = 0;

	if (store_findings(store, &findings, err) < 0)
		return -1;
	size_t count = findings.list.count;

	if (count && parse_decimal(name + 1, 1, count, &number, err) == 0) {
		codec_copy(&trial_result_codec, &findings.list.items[number - 1].best, out);
		return 0;
	}
	error_fill(err, ENOENT, "%s has no finding %s: it has %zu finding%s", directory, name,
		   count, plural(count));
	return error_hint(err, "`sysfault report` numbers them from 1");
}

int result_named(struct store *store, const char *directory, const char *name,
		 struct trial_result *out, struct error *err)
{
	if (store_find_result(store, name, out, err) < 0)
		return -1;
	if (out->id)
		return 0;
	if (*name == '#')
		return result_numbered(store, directory, name, out, err);
	error_fill(err, ENOENT, "%s has no trial or finding \"%s\"", directory, name);
	return error_hint(err, "`sysfault report --format jsonl` lists the trials");
}
