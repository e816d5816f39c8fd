/* A stack as a reader sees it, with the runs of frames that are not the user's folded. */
#pragma once

#include "model/backtrace.h"

struct stack_row {
	const struct frame *frames; /* borrowed from the stack */
	size_t count;
	char *folded; /* as in "12 frames in flask and werkzeug"; NULL for a single frame */
};

struct stack_rows {
	VEC(struct stack_row) list;
};

/*
 * A stack of C or C++ has its first `native_limit` frames unfolded, since its libraries' functions
 * tell what the program was doing. The frames that call main are left out.
 */
struct stack_rows stack_rows_of(const struct backtrace *stack, size_t native_limit);
void stack_rows_free(struct stack_rows *rows);

/* These return new strings that are safe for a terminal. */
char *stack_row_text(const struct stack_row *row);
/* Which packages would name the frames that have no name; NULL if none is known to. */
char *stack_names_hint(const struct backtrace *stack);
