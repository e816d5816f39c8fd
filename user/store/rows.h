/* Decoding the rows of the trials table. */
#pragma once

#include "model/trial_result.h"

#include <sqlite3.h>

/* A query for row_result selects these first. */
#define RESULT_COLUMNS "record, defect, confirmed, stdout, stderr"
#define RESULT_COLUMN_COUNT 5

/* For each finding, the id of its confirmed trial, or else of its highest-ranked one. */
#define BEST_TRIALS                                                                                \
	"(SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY defect"                       \
	" ORDER BY confirmed DESC, rank DESC, id) AS position"                                     \
	" FROM trials WHERE defect IS NOT NULL) WHERE position = 1)"

struct trial_result row_result(sqlite3_stmt *row);
