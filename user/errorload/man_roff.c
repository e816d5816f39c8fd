#include "errorload/man_roff.h"

#include "base/text.h"
#include "base/vec.h"

#define INDENT 4

struct page {
	struct text out;
	int nesting;	/* of .RS */
	bool hanging;	/* under a tag */
	bool wants_tag; /* the next line is one */
	bool verbatim;	/* lines are not joined */
	bool in_line;
};

/* `*at` follows a backslash. Returns the escape's name, and moves past it. */
static char *take_name(const char **at)
{
	const char *start = *at + (**at == '(' || **at == '[');
	size_t length = **at == '[' ? strcspn(start, "]") : strnlen(start, **at == '(' ? 2 : 1);

	*at = start + length + (**at == '[' && start[length]);
	return xstrndup(start, length);
}

static const char *glyph(const char *name)
{
	static const char *const glyphs[][2] = {
		{ "-", "-" },	{ "e", "\\" },	{ "\\", "\\" }, { " ", " " },  { "~", " " },
		{ "0", " " },	{ "bu", "*" },	{ "aq", "'" },	{ "oq", "'" }, { "cq", "'" },
		{ "dq", "\"" }, { "lq", "\"" }, { "rq", "\"" }, { "ga", "`" }, { "em", "--" },
		{ "en", "-" },	{ "ha", "^" },	{ "ti", "~" },	{ "mu", "x" }, { "rs", "\\" },
	};

	for (size_t i = 0; i < COUNT_OF(glyphs); i++)
		if (strcmp(name, glyphs[i][0]) == 0)
			return glyphs[i][1];
	return "";
}

static void add_plain(struct text *out, const char *at)
{
	while (*at && !after_prefix(at, "\\\"")) {
		size_t length = strcspn(at, "\\");

		text_append(out, at, length);
		at += length;
		if (length)
			continue;
		bool is_font = *++at == 'f';

		at += is_font || *at == '*';
		AUTO_FREE char *name = take_name(&at);

		text_add(out, is_font ? "" : glyph(name));
	}
}

static void end_line(struct page *page)
{
	if (page->in_line)
		text_add(&page->out, "\n");
	page->in_line = false;
}

static void start_paragraph(struct page *page, bool hanging)
{
	end_line(page);
	if (page->out.length)
		text_add(&page->out, "\n");
	page->hanging = hanging;
}

static void add_words(struct page *page, const char *words)
{
	int depth = 1 + page->nesting + (page->hanging && !page->wants_tag);

	text_format(&page->out, "%*s", page->in_line ? 1 : depth * INDENT, "");
	add_plain(&page->out, words);
	page->in_line = true;
	if (page->verbatim || page->wants_tag)
		end_line(page);
	page->wants_tag = false;
}

static void split_arguments(const char *at, struct strings *out)
{
	while (*(at += strspn(at, " \t")) && !after_prefix(at, "\\\"")) {
		bool quoted = *at == '"';
		const char *start = at += quoted;

		while (*at && (quoted ? *at != '"' : *at != ' ' && *at != '\t'))
			at += *at == '\\' && at[1] ? 2 : 1;
		strings_take(out, xstrndup(start, at - start));
		at += quoted && *at;
	}
}

static bool is_one_of(const char *macro, const char *names)
{
	AUTO_FREE char *padded = xformat(" %s ", macro);

	return strstr(names, padded);
}

static void add_heading(struct page *page, const char *title, int indent)
{
	start_paragraph(page, false);
	page->nesting = 0;
	page->verbatim = page->wants_tag = false;
	text_format(&page->out, "%*s", indent, "");
	add_plain(&page->out, title);
	text_add(&page->out, "\n");
}

static void run_macro(struct page *page, const char *line)
{
	AUTO_FREE char *macro = xstrndup(line, strcspn(line, " \t\\"));
	AUTO(strings_free) struct strings arguments = { 0 };

	split_arguments(line + strlen(macro), &arguments);
	bool alternates = is_one_of(macro, " BR BI IB IR RB RI ");
	AUTO_FREE char *words = strings_join(&arguments, alternates ? "" : " ");

	if (alternates || is_one_of(macro, " B I SM SB UR UE ")) {
		if (*words)
			add_words(page, words);
	} else if (is_one_of(macro, " SH SS ")) {
		add_heading(page, words, macro[1] == 'H' ? 0 : INDENT / 2);
	} else if (is_one_of(macro, " PP P LP ")) {
		start_paragraph(page, false);
	} else if (is_one_of(macro, " TP TQ IP ")) {
		start_paragraph(page, true);
		page->wants_tag = macro[0] == 'T';
		if (macro[0] == 'I' && arguments.count)
			add_words(page, arguments.items[0]);
	} else if (is_one_of(macro, " nf EX TS fi EE TE ")) {
		end_line(page);
		page->verbatim = is_one_of(macro, " nf EX TS ");
	} else if (is_one_of(macro, " RS RE br sp ")) {
		end_line(page);
		page->nesting += strcmp(macro, "RS") == 0 && page->nesting < 8;
		page->nesting -= strcmp(macro, "RE") == 0 && page->nesting > 0;
	}
}

char *roff_to_text(const char *source)
{
	AUTO(strings_free) struct strings lines = { 0 };
	AUTO(text_free) struct text joined = { 0 };
	struct page page = { 0 };

	strings_split(&lines, source, "\r\n");
	VEC_EACH(line, &lines) {
		bool goes_on = has_suffix(*line, "\\") && !strstr(*line, "\\\"");

		text_append(&joined, *line, strlen(*line) - goes_on);
		if (goes_on)
			continue;
		AUTO_FREE char *whole = text_take(&joined);

		if (whole[0] == '.' || whole[0] == '\'')
			run_macro(&page, whole + 1 + strspn(whole + 1, " \t"));
		else
			add_words(&page, whole);
	}
	end_line(&page);
	return text_take(&page.out);
}
