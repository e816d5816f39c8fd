#include "report/html_stack.h"

#include "base/path.h"
#include "model/place.h"
#include "model/stack_rows.h"
#include "report/escape.h"

#define SHOWN_FRAMES 40

static void write_frame(FILE *out, const struct frame *frame, const struct frame *place)
{
	const char *function = or_empty(frame->function), *file = or_empty(frame->file);
	struct frame unnamed = *frame;

	unnamed.function = NULL;

	AUTO_FREE char *location = frame_text(&unnamed);

	escape_print(out, "<li%s><b>%s</b> <span title=\"%s\">%s</span></li>\n",
		     frame == place			 ? " class=culprit"
		     : frame_origin(frame) == ORIGIN_OWN ? ""
							 : " class=library",
		     *function ? function : "?", *file ? file : or_empty(frame->module), location);
}

static void write_row(FILE *out, const struct stack_row *row, const struct frame *place)
{
	if (row->folded)
		escape_print(
			out,
			"<li class=folded><details><summary>%s</summary><ol class=\"stack\">\n",
			row->folded);
	for (size_t i = 0; i < row->count; i++)
		write_frame(out, &row->frames[i], place);
	if (row->folded)
		fputs("</ol></details></li>\n", out);
}

void html_stack(FILE *out, const char *title, const struct backtrace *stack)
{
	AUTO(stack_rows_free) struct stack_rows rows = stack_rows_of(stack, SHOWN_FRAMES);
	const struct frame *place = backtrace_place(stack);
	AUTO_FREE char *hint = stack_names_hint(stack);

	if (!rows.list.count)
		return;
	if (title)
		escape_print(out, "<h4>%s</h4>\n", title);
	fputs("<ol class=\"stack\">\n", out);
	VEC_EACH(row, &rows.list)
		write_row(out, row, place);
	if (hint)
		escape_print(out, "<li class=library>%s</li>\n", hint);
	fputs("</ol>\n", out);
}

void html_excerpt(FILE *out, const struct trial_result *result)
{
	const struct excerpt *excerpt = &result->excerpt;
	const struct frame *place = trial_result_place(result).frame;
	uint64_t number = excerpt->first_line;

	if (!place || !excerpt->path)
		return;
	escape_print(out,
		     "<div><h4 title=\"%s\">Line %zu of <code>%s</code></h4>\n"
		     "<ol class=\"stack source\">\n",
		     excerpt->path, (size_t)place->line, path_last(excerpt->path));
	VEC_EACH(line, &excerpt->lines) {
		fprintf(out, "<li value=%" PRIu64 "%s>", number,
			number == place->line ? " class=culprit" : "");
		escape_lines(out, *line);
		fputs("</li>\n", out);
		number++;
	}
	fputs("</ol></div>\n", out);
}
