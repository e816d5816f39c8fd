/*
 * Appends untrusted text to GitHub's Markdown. A backslash stops markup, but not the mentions,
 * links and emoji that a tracker adds afterwards. Only code does, so whatever is not a plain word
 * is code. Unprintable characters are escaped as in the text report, and long text is cut with
 * "...".
 */
#pragma once

#include "base/text.h"
#include "trial/description.h"

#define MARKDOWN_MAX_BLOCK 4000 /* bytes */
#define MARKDOWN_MAX_ITEMS 10	/* of a list */

/* Text for a paragraph, a heading or an item. */
void markdown_prose(struct text *out, const char *text);
/* The same for the cell of a table. */
void markdown_cell(struct text *out, const char *text);
/* A code span. Adds nothing for NULL or "". */
void markdown_code(struct text *out, const char *text);

/* "- **label:** text" and a line end, unless `text` is NULL or empty. `label` is trusted. */
void markdown_item(struct text *out, const char *label, const char *text);
void markdown_code_item(struct text *out, const char *label, const char *text);
/* An item for each row of that topic that has a title. */
void markdown_details(struct text *out, const struct details *details, enum detail_topic topic);

/* A code block and an empty line, unless there are no lines. It counts the lines that it leaves
 * out. */
void markdown_lines(struct text *out, const struct strings *lines);
/* A code block that is of no use unless it is whole. Adds nothing and returns false if it is too
 * long. */
bool markdown_whole_block(struct text *out, const char *language, const char *text);
/* The trusted title and a code block, unless the stack is empty. */
void markdown_stack(struct text *out, const char *title, const struct backtrace *stack);
