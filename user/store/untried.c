#include "store/untried.h"

#include "store/database.h"
#include "store/settings.h"
#include "store/site_state.h"

struct untried_sink {
	void (*take)(void *context, const struct stored_untried *trial);
	void *context;
	struct shard shard;
};

/* `place` counts the initial trials from 0. */
static enum untried_cause cause_of(const char *state, uint64_t place, struct shard shard)
{
	if (strcmp(state, STATE_DONE) == 0)
		return UNTRIED_IN_PART;
	if (strcmp(state, STATE_LEFT_OUT) == 0)
		return UNTRIED_LEFT_OUT;
	if (strcmp(state, STATE_FAILED) == 0)
		return UNTRIED_FAILED;
	return shard.count && place % shard.count + 1 != shard.index ? UNTRIED_OTHER_SHARD
								     : UNTRIED_PENDING;
}

static int take_untried(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct untried_sink *sink = context;
	AUTO(trial_spec_free) struct trial_spec spec = { 0 };

	codec_parse(&trial_spec_codec, or_empty(row_text(row, 1)), &spec);
	spec.id = row_u64(row, 0);
	sink->take(sink->context, &(struct stored_untried){ &spec,
							    cause_of(or_empty(row_text(row, 2)),
								     row_u64(row, 4), sink->shard),
							    row_text(row, 3) });
	return 0;
}

int store_each_untried(struct store *store,
		       void (*take)(void *context, const struct stored_untried *trial),
		       void *context, struct error *err)
{
	struct untried_sink sink = { take, context, { 0 } };

	if (store_get(store, SETTING_SHARD, &shard_codec, &sink.shard, err) < 0)
		return -1;
	return QUERY(store, take_untried, &sink, err,
		     "SELECT id, spec, state, reason, place FROM plan JOIN"
		     " (SELECT id, row_number() OVER (ORDER BY id) - 1 AS place FROM plan"
		     " WHERE parent IS NULL) USING (id) WHERE state != " STATE_DONE
		     " OR id IN (SELECT root FROM plan WHERE " IS_UNFINISHED ") ORDER BY id");
}

struct unfaulted_sink {
	void (*take)(void *context, const struct unfaulted_site *site);
	void *context;
};

static int take_unfaulted(void *context, sqlite3_stmt *row, UNUSED struct error *err)
{
	const struct unfaulted_sink *sink = context;
	AUTO(backtrace_free) struct backtrace stack = { 0 };

	codec_parse(&backtrace_codec, or_empty(row_text(row, 4)), &stack);
	sink->take(sink->context,
		   &(struct unfaulted_site){ row_u64(row, 0), or_empty(row_text(row, 1)),
					     row_text(row, 2), row_text(row, 3), &stack,
					     row_text(row, 5) });
	return 0;
}

#define SITE_COLUMNS                                                                               \
	"id, " SUBJECT("site") ", " SITE_STATE ", json_extract(site, '$.first.path'),"             \
			       " json_extract(site, '$.stack'), site"

int store_each_unfaulted_site(struct store *store,
			      void (*take)(void *context, const struct unfaulted_site *site),
			      void *context, struct error *err)
{
	struct unfaulted_sink sink = { take, context };

	return QUERY(store, take_unfaulted, &sink, err,
		     "SELECT " SITE_COLUMNS " FROM " SITES_WITH_TRIALS
		     " WHERE tested IS NOT 1 ORDER BY 2, id");
}
