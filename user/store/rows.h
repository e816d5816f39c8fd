/* Decoding the rows of the trials table. */
#pragma once

#include "model/trial_result.h"

#include <sqlite3.h>

/* A query for row_result selects these first, from the trials table under the name t. */
#define RESULT_COLUMNS                                                                             \
	"record, finding, confirmed, stdout, stderr, observation,"                                 \
	" (SELECT parent FROM plan WHERE plan.id = t.id)"
#define RESULT_COLUMN_COUNT 7

/* For each finding, the id of its confirmed trial, or else of its highest-ranked one. */
#define BEST_TRIALS                                                                                \
	"(SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY finding"                      \
	" ORDER BY confirmed DESC, rank DESC, id) AS position"                                     \
	" FROM trials WHERE finding IS NOT NULL) WHERE position = 1)"

struct trial_result row_result(sqlite3_stmt *row);
