/* SyscaLLM's result CSV: a row for each experiment, with True under one of five outcomes. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/verdict.h"

#define RESULT_CSV_LIMIT ((size_t)64 << 20)
#define RESULT_OUTCOMES 5

struct result_outcome {
	const char *column;
	enum verdict verdict;
};

/* In the order of the columns. */
extern const struct result_outcome result_outcomes[RESULT_OUTCOMES];

struct result_row {
	char *id;      /* "rt_sigaction_12" */
	char *syscall; /* "rt_sigaction" */
	enum verdict verdict;
};

struct result_rows {
	struct result_row *items;
	size_t count, capacity;
};

/* Errors start with the line. `out` needs result_rows_free even after one. */
int result_csv_parse(const char *bytes, size_t length, struct result_rows *out, struct error *err);
void result_rows_free(struct result_rows *rows);

/* The length of the call's name in an id of the form CALL_NUMBER; 0 for any other text. */
size_t result_id_split(const char *id);
