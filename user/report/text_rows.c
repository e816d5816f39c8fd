#include "report/text_rows.h"

#include "base/quote.h"
#include "model/stack_rows.h"

#include <stdarg.h>

#define SHOWN_FRAMES 14

void print_line(FILE *out, const char *format, ...)
{
	AUTO_FREE char *line = NULL;
	va_list args;

	va_start(args, format);
	xcheck(vasprintf(&line, format, args) < 0 ? NULL : line);
	va_end(args);

	AUTO_FREE char *printable = quote_string(line);

	fprintf(out, "%s\n", printable);
}

void text_row(struct text *out, const char *label, const char *value)
{
	AUTO_FREE char *printable = quote_string(or_empty(value));

	if (*printable)
		text_format(out, "   %-*s%s\n", LABEL_WIDTH, label, printable);
}

void text_stack(struct text *out, const char *label, const struct backtrace *stack)
{
	AUTO(stack_rows_free) struct stack_rows rows = stack_rows_of(stack, SHOWN_FRAMES);
	AUTO_FREE char *hint = stack_names_hint(stack);

	VEC_EACH(row, &rows.list) {
		AUTO_FREE char *text = stack_row_text(row);

		text_row(out, row == rows.list.items ? label : "", text);
	}
	text_row(out, "", hint);
}
