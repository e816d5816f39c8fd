#include "report/markdown_text.h"

#include "base/quote.h"
#include "model/stack_rows.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_INLINE 400 /* bytes of a sentence, or of a line */
#define SHOWN_FRAMES 20
#define FENCE_LENGTH 3

static char *printable_start(const char *text)
{
	AUTO_FREE char *printable = quote_string(or_empty(text));
	int length = MAX_INLINE;

	if (strlen(printable) <= MAX_INLINE)
		return TAKE(printable);
	while ((printable[length] & 0xc0) == 0x80)
		length--;
	return xformat("%.*s...", length, printable);
}

/* More backticks than `content` has in a row. */
static char *delimiter_for(const char *content, size_t least)
{
	size_t length = least;

	for (const char *run = content; (run = strchr(run, '`')); run += strspn(run, "`"))
		length = MAX(length, strspn(run, "`") + 1);
	return memset(xcalloc(length + 1, 1), '`', length);
}

/* A renderer takes one space from each end of a span, unless it has only spaces. */
static void add_span(struct text *out, const char *start, size_t length)
{
	AUTO_FREE char *content = xstrndup(start, length);
	AUTO_FREE char *delimiter = delimiter_for(content, 1);
	bool padded = strspn(content, " ") < length &&
		      (strchr("` ", content[0]) || strchr("` ", content[length - 1]));
	const char *space = padded ? " " : "";

	text_format(out, "%s%s%s%s%s", delimiter, space, content, space, delimiter);
}

/* Up to the next space, or through the closing quote and what clings to it. */
static size_t word_length(const char *word)
{
	const char *close = *word == '"' ? strchr(word + 1, '"') : NULL;
	size_t quoted = close ? (size_t)(close - word) : 0;

	return quoted + strcspn(word + quoted, " ");
}

/* Without the punctuation that ends a clause. */
static size_t core_length(const char *word, size_t length)
{
	return length > 1 && strchr(",;:.", word[length - 1]) ? length - 1 : length;
}

/* Letters or a number, with a parenthesis at either end. "GH-1" would be a link, and "1." a list.
 */
static bool is_plain(const char *word, size_t length, bool is_first)
{
	size_t start = *word == '(', end = length - (length > 1 && word[length - 1] == ')');

	if (start >= end || !isalnum((unsigned char)word[start]) ||
	    (is_first && isdigit((unsigned char)*word) && (word[length] == '.' || end < length)))
		return false;
	for (size_t i = start; i < end; i++)
		if (!isalnum((unsigned char)word[i]) &&
		    !(strchr("'-_", word[i]) && i + 1 < end && isalpha((unsigned char)word[i + 1])))
			return false;
	return true;
}

/* The word, and the words after it until one is plain. */
static size_t code_length(const char *word)
{
	for (size_t length = word_length(word);;) {
		const char *next = word + length + strspn(word + length, " ");

		if (!*next || is_plain(next, core_length(next, word_length(next)), false))
			return length;
		length = next - word + word_length(next);
	}
}

void markdown_prose(struct text *out, const char *text)
{
	AUTO_FREE char *printable = printable_start(text);
	const char *first = printable + strspn(printable, " ");

	for (const char *word = first; *word;) {
		bool plain = is_plain(word, core_length(word, word_length(word)), word == first);
		size_t length = plain ? word_length(word) : code_length(word),
		       core = core_length(word, length);
		size_t spaces = strspn(word + length, " ");

		if (plain)
			text_append(out, word, core);
		else
			add_span(out, word, core);
		text_append(out, word + core, length - core + (word[length + spaces] ? spaces : 0));
		word += length + spaces;
	}
}

/* Renderers disagree on a backslash before an escaped pipe, so that pipe is shown as its code. */
void markdown_cell(struct text *out, const char *text)
{
	AUTO(text_free) struct text prose = { 0 };

	markdown_prose(&prose, text);
	for (size_t i = 0; i < prose.length; i++) {
		if (prose.bytes[i] != '|')
			text_append(out, &prose.bytes[i], 1);
		else
			text_add(out, i && prose.bytes[i - 1] == '\\' ? "\\x7c" : "\\|");
	}
}

void markdown_code(struct text *out, const char *text)
{
	AUTO_FREE char *printable = printable_start(text);

	if (*printable)
		add_span(out, printable, strlen(printable));
}

static void add_block(struct text *out, const char *language, const char *content)
{
	AUTO_FREE char *fence = delimiter_for(content, FENCE_LENGTH);

	text_format(out, "%s%s\n%s%s\n\n", fence, language, content, fence);
}

void markdown_lines(struct text *out, const struct strings *lines)
{
	AUTO(text_free) struct text content = { 0 };
	size_t shown = 0;

	for (; shown < lines->count && content.length + MAX_INLINE < MARKDOWN_MAX_BLOCK; shown++) {
		AUTO_FREE char *line = printable_start(lines->items[shown]);

		text_format(&content, "%s\n", line);
	}
	if (shown < lines->count)
		text_format(&content, "... and %zu more\n", lines->count - shown);
	if (shown)
		add_block(out, "text", content.bytes);
}

/* A tab is harmless in a block, and may matter in a file. */
bool markdown_whole_block(struct text *out, const char *language, const char *text)
{
	AUTO(text_free) struct text content = { 0 };
	AUTO(text_free) struct text block = { 0 };

	for (const char *piece = text; *piece;) {
		size_t length = strcspn(piece, "\t\n"), kept = strspn(piece + length, "\t\n");
		AUTO_FREE char *printable = quote_printable(piece, length);

		text_format(&content, "%s%.*s", printable, (int)kept, piece + length);
		piece += length + kept;
	}
	if (!has_suffix(text_string(&content), "\n"))
		text_add(&content, "\n");
	add_block(&block, language, text_string(&content));
	if (block.length > MARKDOWN_MAX_BLOCK)
		return false;
	text_add(out, text_string(&block));
	return true;
}

void markdown_item(struct text *out, const char *label, const char *text)
{
	if (!*or_empty(text))
		return;
	text_format(out, "- **%s:** ", label);
	markdown_prose(out, text);
	text_add(out, "\n");
}

void markdown_code_item(struct text *out, const char *label, const char *text)
{
	if (!*or_empty(text))
		return;
	text_format(out, "- **%s:** ", label);
	markdown_code(out, text);
	text_add(out, "\n");
}

void markdown_details(struct text *out, const struct details *details, enum detail_topic topic)
{
	VEC_EACH(row, &details->rows) {
		AUTO(text_free) struct text value = { 0 };

		VEC_EACH(span, &row->spans)
			text_add(&value, span->text);
		if (row->topic == topic && row->title)
			markdown_item(out, row->title, value.bytes);
	}
}

void markdown_stack(struct text *out, const char *title, const struct backtrace *stack)
{
	AUTO(stack_rows_free) struct stack_rows rows = stack_rows_of(stack, SHOWN_FRAMES);
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO_FREE char *hint = stack_names_hint(stack);

	if (!rows.list.count)
		return;
	VEC_EACH(row, &rows.list)
		strings_take(&lines, stack_row_text(row));
	if (hint)
		strings_add(&lines, hint);
	text_format(out, "%s:\n\n", title);
	markdown_lines(out, &lines);
}
