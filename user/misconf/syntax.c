#include "misconf/syntax.h"

#include "base/path.h"
#include "base/pattern.h"
#include "base/suggest.h"
#include "misconf/parser.h"

#include <ctype.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct syntax_ops *const syntaxes[] = {
	[SYNTAX_LINES] = &syntax_lines,
	[SYNTAX_INI] = &syntax_ini,
	[SYNTAX_PROPERTIES] = &syntax_properties,
	[SYNTAX_APACHE] = &syntax_apache,
	[SYNTAX_NGINX] = &syntax_nginx,
	[SYNTAX_NGINX_TESTS] = &syntax_nginx_tests,
	[SYNTAX_XML] = &syntax_xml,
	[SYNTAX_AUGEAS] = &syntax_augeas,
};

const struct syntax_ops *syntax_ops(enum syntax syntax)
{
	return syntaxes[syntax];
}

int syntax_named(const char *name, enum syntax *out, struct error *err)
{
	struct suggestion nearest = { .typed = name };

	for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
		*out = i;
		if (strcasecmp(name, syntaxes[i]->name) == 0)
			return 0;
		suggestion_offer(&nearest, syntaxes[i]->name);
	}
	error_fill(err, EINVAL, "\"%s\" is no syntax that sysfault reads", name);
	return suggestion_hint(&nearest,
			       "give lines, ini, properties, apache, nginx, xml or augeas", err);
}

enum syntax syntax_guess(const char *path, const char *text)
{
	if (string_matches(path, "(?i)\\.xml$") ||
	    string_matches(text, "^(?:\\xef\\xbb\\xbf)?\\s*<(?:\\?xml|configuration)"))
		return SYNTAX_XML;
	if (string_matches(path, "(?i)\\.properties$"))
		return SYNTAX_PROPERTIES;
	if (string_matches(text,
			   "(?m)^(?:\\xef\\xbb\\xbf)?[ \\t]*\\[[^]\\n]+\\][ \\t\\r]*(?:[#;]|$)") ||
	    string_matches(path, "(?i)\\.(?:ini|cnf)$"))
		return SYNTAX_INI;
	if (string_matches(text, "(?m)^[ \\t]*</\\w+>") ||
	    string_matches(path_last(path), "(?i)^(?:httpd|apache)"))
		return SYNTAX_APACHE;
	if (string_matches(text,
			   "(?m)^[ \\t]*\\w+[ \\t][^#=\\n]*;[ \\t\\r]*$|^[ \\t]*\\w+[ \\t]*\\{"))
		return SYNTAX_NGINX;
	return SYNTAX_LINES;
}

/* The most common delimiter of the lines that start with `prefix` and a key; or NULL. */
static const char *vote(const char *text, const char *prefix, bool with_blank)
{
	static const char *const delimiters[] = { " = ", "=", ": ", " " };
	size_t votes[COUNT_OF(delimiters)] = { 0 }, best = 0;

	for (const char *at = text; *at; at = strchrnul(at, '\n')) {
		at += strspn(at, BLANKS "\n" BYTE_ORDER_MARK);

		const char *key = after_prefix(at, prefix);

		if (!key || !isalpha((unsigned char)*key))
			continue;

		const char *end = key + strcspn(key, BLANKS "\n=:");
		char mark = end[strspn(end, " \t")];

		if (mark == '=' || *end == ':')
			votes[mark == '=' ? *end == '=' : 2]++;
		else
			votes[3] += with_blank && !strchr("\r\n", mark);
	}
	/* A blank loses a tie, since lines such as includes often have no other delimiter. */
	for (size_t i = 1; i < COUNT_OF(delimiters); i++)
		if (votes[i] > votes[best])
			best = i;
	return votes[best] ? delimiters[best] : NULL;
}

const char *syntax_default_delimiter(enum syntax syntax, const char *text)
{
	const struct syntax_ops *ops = syntaxes[syntax];
	bool with_blank = strcmp(ops->default_delimiter, " ") == 0;
	const char *found = NULL;

	/* In some files every option is commented out. */
	if (ops->detects_delimiter &&
	    ((found = vote(text, "", with_blank)) || (found = vote(text, "#", with_blank))))
		return found;
	return ops->default_delimiter;
}

/* A mark inside a value splits a line too, but leaves more than one word as its key. */
static bool some_key_precedes(char mark, const char *text, const struct parsed_config *parsed)
{
	VEC_EACH(entry, &parsed->entries) {
		const char *after = text + entry->key_bytes.end;

		if (!entry->commented && !strpbrk(entry->key, BLANKS "=:") &&
		    after[strspn(after, BLANKS)] == mark)
			return true;
	}
	return false;
}

const char *syntax_detect_mismatch(const struct syntax_options *syntax_options, const char *text,
				   const struct parsed_config *parsed)
{
	if (!syntaxes[syntax_options->syntax]->checks_delimiter)
		return NULL;

	const char *usual = vote(text, "", true);
	char mark = syntax_options->delimiter[strspn(syntax_options->delimiter, BLANKS)];

	if (!usual || usual[strspn(usual, BLANKS)] == mark)
		return NULL;
	return mark && some_key_precedes(mark, text, parsed) ? NULL : usual;
}

bool syntax_same_key(enum syntax syntax, const char *a, const char *b)
{
	return syntaxes[syntax]->same_key(a, b);
}

static int compare_entries(const void *a, const void *b)
{
	size_t first = ((const struct entry *)a)->value_bytes.start;
	size_t second = ((const struct entry *)b)->value_bytes.start;

	return (first > second) - (first < second);
}

/* An option is on the line of its key; but in XML, errors point at the value. */
static void number_lines(const struct parser *parser)
{
	bool by_key = syntaxes[parser->syntax_options->syntax]->has_delimiter;
	size_t at = 0, line = 1;

	VEC_SORT(&parser->out->entries, compare_entries);
	VEC_EACH(entry, &parser->out->entries) {
		for (; at < (by_key ? entry->key_bytes : entry->value_bytes).start; at++)
			line += parser->text[at] == '\n';
		entry->line = line;
	}
}

int syntax_parse(const struct syntax_options *syntax_options, const char *bytes, size_t length,
		 struct parsed_config *out, struct error *err)
{
	if (memchr(bytes, '\0', length)) {
		error_fill(err, EILSEQ, "holds NUL bytes, so it is UTF-16 or not text");
		return error_hint(err, "save it as UTF-8");
	}
	if (memchr(bytes, '\r', length) && !memchr(bytes, '\n', length)) {
		error_fill(err, EILSEQ, "its lines end with a carriage return alone");
		return error_hint(err, "save it with LF or CRLF line ends");
	}
	AUTO_FREE char *text = xstrndup(bytes, length);
	struct parser parser = { syntax_options, text, after_prefix(text, BYTE_ORDER_MARK) ? 3 : 0,
				 length,	 out,  0 };

	parser_open_section(&parser, (struct range){ 0 });

	int result = syntaxes[syntax_options->syntax]->parse(&parser, err);

	number_lines(&parser);
	return result;
}
