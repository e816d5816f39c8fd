/* Hadoop's files: <property> elements with a <name> and a <value>. */
#include "misconf/parser.h"
#include "misconf/syntax_ops.h"

#include <expat.h>
#include <limits.h>

#define WRAPPER "<comment>"

DEFINE_AUTO(XML_Parser, XML_ParserFree)

struct field {
	struct range bytes;
	struct text text;
	bool found, self_closed;
};

struct reader {
	struct parser *parser;
	XML_Parser xml;
	size_t shift;	    /* from the library's offsets to the file's */
	size_t comment_end; /* if it is a comment that is being read; or 0 */
	size_t depth;
	struct field name, value, *open;
};

static int read_document(struct reader *reader, const char *bytes, size_t length,
			 struct error *err);

static struct range current(const struct reader *reader)
{
	size_t start = XML_GetCurrentByteIndex(reader->xml) + reader->shift;

	return (struct range){ start, start + XML_GetCurrentByteCount(reader->xml) };
}

static void forget_fields(struct reader *reader)
{
	text_free(&reader->name.text);
	text_free(&reader->value.text);
	reader->name = reader->value = (struct field){ 0 };
	reader->open = NULL;
}

static void set_text(char **string, const char *text)
{
	size_t start = strspn(text, BLANKS "\n"), length = strlen(text + start);

	while (length && strchr(BLANKS "\n", text[start + length - 1]))
		length--;
	free(*string);
	*string = xstrndup(text + start, length);
}

static void on_start(void *context, const char *element, const char **attributes)
{
	struct reader *reader = context;
	struct range tag = current(reader);

	reader->depth++;
	if (strcmp(element, "property") == 0)
		forget_fields(reader);
	for (; has_suffix(element, ":include") && !reader->comment_end && *attributes;
	     attributes += 2) {
		if (strcmp(attributes[0], "href") != 0)
			continue;
		struct entry *entry = parser_add(reader->parser, tag, tag);

		set_text(&entry->value, attributes[1]);
		entry->includes = INCLUDES_FILES;
	}
	reader->open = strcmp(element, "name") == 0    ? &reader->name
		       : strcmp(element, "value") == 0 ? &reader->value
						       : NULL;
	/* An element that an entity stands for has no bytes of its own. */
	if (!reader->open || reader->parser->text[tag.start] != '<') {
		reader->open = NULL;
		return;
	}
	reader->open->found = true;
	reader->open->self_closed = reader->parser->text[tag.end - 2] == '/';
	reader->open->bytes = reader->open->self_closed ? tag : (struct range){ tag.end, tag.end };
}

static void add_property(struct reader *reader, size_t closing)
{
	struct parser *parser = reader->parser;
	struct field *value = &reader->value;
	struct entry *entry = parser_add(parser, parser_trim(parser, reader->name.bytes),
					 value->found ? parser_trim(parser, value->bytes)
						      : (struct range){ closing, closing });

	set_text(&entry->key, text_string(&reader->name.text));
	set_text(&entry->value, text_string(&value->text));
	entry->no_element = !value->found || value->self_closed;
	entry->commented = reader->comment_end;
	entry->next_line = SIZE_MAX;
}

static void on_end(void *context, const char *element)
{
	struct reader *reader = context;
	struct parser *parser = reader->parser;
	struct range tag = current(reader);

	if (reader->open && !reader->open->self_closed && tag.start >= reader->open->bytes.start)
		reader->open->bytes.end = tag.start;
	reader->open = NULL;
	if (strcmp(element, "property") == 0 && reader->name.text.length &&
	    parser->text[tag.start] == '<')
		add_property(reader, tag.start);
	if (--reader->depth == 0 && !reader->comment_end)
		parser->out->sections.items[0].last_line =
			tag.start < tag.end ? tag.start : SIZE_MAX;
}

static void on_text(void *context, const char *bytes, int length)
{
	struct reader *reader = context;

	if (reader->open)
		text_append(&reader->open->text, bytes, length);
}

static void on_comment(void *context, const char *comment)
{
	struct reader *outer = context;
	struct range whole = current(outer);
	const char *text = outer->parser->text;

	if (!strstr(comment, "<property>") || strncmp(text + whole.start, "<!--", 4) != 0)
		return;
	AUTO_FREE char *document = xformat(WRAPPER "%.*s</comment>",
					   (int)(whole.end - whole.start - strlen("<!---->")),
					   text + whole.start + strlen("<!--"));
	struct reader reader = { .parser = outer->parser,
				 .shift = whole.start + strlen("<!--") - strlen(WRAPPER),
				 .comment_end = whole.end };

	/* A comment need not be XML. What came before its first error is kept. */
	read_document(&reader, document, strlen(document), &(struct error){ 0 });
}

static int read_document(struct reader *reader, const char *bytes, size_t length, struct error *err)
{
	AUTO(XML_ParserFree_at) XML_Parser xml = xcheck(XML_ParserCreate(NULL));

	reader->xml = xml;
	XML_SetUserData(xml, reader);
	XML_SetElementHandler(xml, on_start, on_end);
	XML_SetCharacterDataHandler(xml, on_text);
	XML_SetCommentHandler(xml, on_comment);

	bool parsed =
		length <= INT_MAX && XML_Parse(xml, bytes, (int)length, true) == XML_STATUS_OK;

	forget_fields(reader);
	if (parsed)
		return 0;
	return error_set(err, "line %lu: not valid XML: %s", XML_GetCurrentLineNumber(xml),
			 XML_ErrorString(XML_GetErrorCode(xml)));
}

static int parse_xml(struct parser *parser, struct error *err)
{
	struct reader reader = { .parser = parser };

	return read_document(&reader, parser->text, parser->length, err);
}

static char *xml_escaped(const char *text)
{
	struct text out = { 0 };

	for (; *text; text++) {
		const char *entity = *text == '<'   ? "&lt;"
				     : *text == '>' ? "&gt;"
				     : *text == '&' ? "&amp;"
						    : NULL;

		text_append(&out, entity ? entity : text, entity ? strlen(entity) : 1);
	}
	return text_take(&out);
}

static char *format_property(const struct setting_text *setting)
{
	AUTO_FREE char *key = xml_escaped(setting->key);
	AUTO_FREE char *value = xml_escaped(setting->value);

	return xformat("<property><name>%s</name><value>%s</value></property>", key, value);
}

static char *replace_element(const struct entry *entry, const struct setting_text *setting,
			     struct range *cut)
{
	AUTO_FREE char *value = xml_escaped(setting->value);

	*cut = setting->key_changed ? entry->key_bytes : entry->value_bytes;
	if (setting->key_changed)
		return xml_escaped(setting->key);
	return xformat(entry->no_element ? "<value>%s</value>" : "%s", value);
}

const struct syntax_ops syntax_xml = {
	.name = "xml",
	.parse = parse_xml,
	.same_key = same_key_exactly,
	.format = format_property,
	.replace = replace_element,
	.has_keys = true,
	.default_delimiter = " ",
};
