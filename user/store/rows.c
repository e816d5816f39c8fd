#include "store/rows.h"

#include "store/database.h"

struct trial_result row_result(sqlite3_stmt *row)
{
	struct trial_result result = { 0 };

	codec_parse(&trial_record_codec, row_text(row, 0), &result);
	trial_result_fill_defaults(&result);
	result.finding = copy_or_null(row_text(row, 1));
	result.confirmed = row_u64(row, 2);
	result.out = copy_or_null(row_text(row, 3));
	result.err = copy_or_null(row_text(row, 4));
	result.observation = copy_or_null(row_text(row, 5));
	result.parent = row_u64(row, 6);
	return result;
}
