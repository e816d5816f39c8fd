#include "base/yaml_read.h"

#include "base/hash.h"
#include "base/json_write.h"
#include "base/map.h"
#include "base/text.h"

#include <yaml.h>

#define DIGITS "0123456789"
#define QUOTE_HINT "put the text in quotes"

/* What a value amounts to, with its aliases expanded. */
struct extent {
	size_t values, bytes;
};

struct node {
	struct json_object *value; /* NULL for a key without a value */
	struct json_origin origin;
	size_t height; /* the levels of objects and lists in it */
};

struct anchor {
	struct node node;
	struct extent extent;
};

struct reader {
	const char *text;
	yaml_parser_t parser;
	yaml_event_t event;
	struct map anchors;
	struct extent total;
};

static void node_free(struct node *node)
{
	json_object_put(node->value);
}

static void anchor_free(void *anchor)
{
	if (anchor)
		node_free(&((struct anchor *)anchor)->node);
	free(anchor);
}

static void reader_free(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
	map_free(&reader->anchors, anchor_free);
}

#define error_at_mark(mark, err)                                                                   \
	error_wrap(err, "line %zu, column %zu", (mark).line + 1, (mark).column + 1)

static int refuse(const struct reader *reader, const char *problem, const char *hint,
		  struct error *err)
{
	error_fill(err, EINVAL, "%s", problem);
	error_advise(err, "%s", hint);
	return error_at_mark(reader->event.start_mark, err);
}

static bool is_indented_with_tab(const char *text, size_t line)
{
	for (; line && strchr(text, '\n'); line--)
		text = strchr(text, '\n') + 1;
	return text[strspn(text, " -")] == '\t';
}

/* For a bad byte, libyaml gives only the offset. */
static yaml_mark_t mark_at_offset(const char *text, size_t offset)
{
	yaml_mark_t mark = { 0 };

	for (size_t i = 0; i < offset && text[i]; i++) {
		mark.line += text[i] == '\n';
		mark.column = text[i] == '\n' ? 0 : mark.column + 1;
	}
	return mark;
}

static int error_of_parser(const struct reader *reader, struct error *err)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = xcheck((void *)parser->problem);
	yaml_mark_t mark = parser->problem_mark;

	error_fill(err, EINVAL, "not valid YAML: %s", problem);
	if (parser->error == YAML_READER_ERROR) {
		mark = mark_at_offset(reader->text, parser->problem_offset);
		error_advise(err, "save the file as UTF-8, without control characters");
	} else if (is_indented_with_tab(reader->text, mark.line)) {
		error_fill(err, EINVAL, "not valid YAML: the line is indented with a tab");
		error_advise(err, "indent with spaces");
	} else if (strstr(problem, "escape")) {
		error_advise(err, "use single quotes, in which a backslash is itself");
	} else {
		if (parser->context && parser->context_mark.line != mark.line)
			error_fill(err, EINVAL, "not valid YAML: %s, %s that starts in line %zu",
				   problem, parser->context, parser->context_mark.line + 1);
		error_advise(err, "check the indentation, and that quotes and brackets are closed; "
				  "quote text that has \": \" in it or starts with punctuation");
	}
	return error_at_mark(mark, err);
}

static int advance(struct reader *reader, struct error *err)
{
	yaml_event_delete(&reader->event);
	return yaml_parser_parse(&reader->parser, &reader->event) ? 0
								  : error_of_parser(reader, err);
}

static int count(struct reader *reader, struct extent more, size_t levels, struct error *err)
{
	reader->total.values += more.values;
	reader->total.bytes += more.bytes;
	if (levels >= JSON_DEPTH_LIMIT) {
		error_fill(err, E2BIG, "it is nested too deeply");
		error_advise(err, "the limit is %d levels", JSON_DEPTH_LIMIT);
	} else if (reader->total.values > YAML_VALUE_LIMIT ||
		   reader->total.bytes > JSON_FILE_LIMIT) {
		error_fill(err, E2BIG,
			   "with its aliases expanded, it has more than the limit of %d values "
			   "or %zu MB",
			   YAML_VALUE_LIMIT, JSON_FILE_LIMIT >> 20);
		error_advise(err, "check that it is the right file, or make it smaller");
	} else {
		return 0;
	}
	return error_at_mark(reader->event.start_mark, err);
}

/* A shell's "! command" is a tag to YAML, and would silently lose its "!". */
static int check_tag(const struct reader *reader, const yaml_char_t *tag, struct error *err)
{
	static const char *const known[] = { YAML_STR_TAG,   YAML_INT_TAG,  YAML_BOOL_TAG,
					     YAML_FLOAT_TAG, YAML_NULL_TAG, YAML_SEQ_TAG,
					     YAML_MAP_TAG };

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (!tag || strcmp((const char *)tag, known[i]) == 0)
			return 0;
	return refuse(reader, "\"!\" starts a YAML tag, and this one has no meaning here",
		      QUOTE_HINT, err);
}

static struct json_object *plain_value(const char *text)
{
	const char *digits = text + (*text == '-');
	size_t whole = strspn(digits, DIGITS);
	const char *rest = digits + whole;
	bool is_number = whole == 1 || (whole && *digits != '0');

	if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
		return json_object_new_boolean(*text == 't');
	if (is_number && *rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, DIGITS)])
		return json_object_new_double_s(strtod(text, NULL), text);
	if (is_number && !*rest) {
		AUTO_JSON struct json_object *number = json_tokener_parse(text);

		if (number && strcmp(json_object_get_string(number), text) == 0)
			return TAKE(number);
	}
	return json_object_new_string(text);
}

static int read_scalar(struct reader *reader, struct node *out, struct error *err)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	const yaml_char_t *tag = reader->event.data.scalar.tag;
	size_t length = reader->event.data.scalar.length;

	if (check_tag(reader, tag, err) < 0 ||
	    count(reader, (struct extent){ 1, length }, 0, err) < 0)
		return -1;
	out->origin.plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
			    !(tag && strcmp((const char *)tag, YAML_STR_TAG) == 0);
	if (!out->origin.plain)
		out->value = xcheck(json_object_new_string_len(text, (int)length));
	else if (length)
		out->value = xcheck(plain_value(text));
	return 0;
}

static bool is_plain_word(const struct node *node, const char *word)
{
	return node->origin.plain && json_object_is_type(node->value, json_type_string) &&
	       strcmp(json_object_get_string(node->value), word) == 0;
}

/* Only the value of a key can be absent. In a list, such as a command's, these words are text. */
static bool is_null(const struct node *node)
{
	return is_plain_word(node, "null") || is_plain_word(node, "Null") ||
	       is_plain_word(node, "NULL") || is_plain_word(node, "~");
}

static int read_node(struct reader *reader, size_t depth, struct node *out, struct error *err);

static int read_child(struct reader *reader, size_t depth, struct node *parent, struct node *out,
		      struct error *err)
{
	if (read_node(reader, depth + 1, out, err) < 0)
		return -1;
	if (out->height >= parent->height)
		parent->height = out->height + 1;
	return 0;
}

static int read_list(struct reader *reader, size_t depth, struct node *out, struct error *err)
{
	out->value = json_new_array();
	for (size_t index = 0; advance(reader, err) == 0; index++) {
		AUTO(node_free) struct node item = { 0 };

		if (reader->event.type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (read_child(reader, depth, out, &item, err) < 0)
			return -1;
		json_object_array_add(out->value, TAKE(item.value));
		json_origin_set((struct json_slot){ out->value, NULL, index }, item.origin);
	}
	return -1;
}

static void put_member(struct json_object *object, const char *key, struct json_object *value,
		       struct json_origin origin)
{
	json_object_object_add(object, key, value);
	json_origin_set((struct json_slot){ .parent = object, .key = key }, origin);
}

/* The object's own keys win, and then those of the earlier source. */
static int merge(struct json_object *object, const struct node *sources, struct error *err)
{
	bool is_list = json_object_is_type(sources->value, json_type_array);

	for (size_t i = 0; i < (is_list ? json_count(sources->value) : 1); i++) {
		struct json_object *source = is_list ? json_at(sources->value, i) : sources->value;

		if (!json_object_is_type(source, json_type_object)) {
			error_fill(err, EINVAL, "line %u: only objects can be merged with \"<<\"",
				   sources->origin.line);
			return error_hint(err, "write <<: *NAME, or <<: [*FIRST, *SECOND]");
		}
		json_object_object_foreach(source, key, value) {
			struct json_slot slot = { .parent = source, .key = key };

			if (!json_object_object_get_ex(object, key, NULL))
				put_member(object, key, json_object_get(value),
					   json_origin_get(slot));
		}
	}
	return 0;
}

/* `merged` is the value of the object's "<<", if it has had one. */
static int check_key(struct json_object *object, const struct node *key, const struct node *merged,
		     struct error *err)
{
	const char *name = json_object_get_string(key->value);

	if (!name || key->height || strlen(name) < (size_t)json_object_get_string_len(key->value)) {
		error_fill(err, EINVAL, "line %u: a key must be text", key->origin.line);
		return error_hint(err, "put text that starts with {, [, ? or : in quotes");
	}

	struct json_slot slot = { .parent = object, .key = name };
	uint32_t first =
		is_plain_word(key, "<<") ? merged->origin.line : json_origin_get(slot).line;

	if (!first)
		return 0;
	error_fill(err, EINVAL, "line %u: the key \"%s\" appears twice, first in line %u",
		   key->origin.line, name, first);
	return error_hint(err, "keep one of them");
}

static int read_object(struct reader *reader, size_t depth, struct node *out, struct error *err)
{
	AUTO(node_free) struct node merged = { 0 };

	out->value = json_new_object();
	while (advance(reader, err) == 0) {
		AUTO(node_free) struct node key = { 0 };
		AUTO(node_free) struct node member = { 0 };

		if (reader->event.type == YAML_MAPPING_END_EVENT)
			return merged.origin.line ? merge(out->value, &merged, err) : 0;
		if (read_child(reader, depth, out, &key, err) < 0 ||
		    check_key(out->value, &key, &merged, err) < 0 || advance(reader, err) < 0 ||
		    read_child(reader, depth, out, &member, err) < 0)
			return -1;
		member.origin.line = key.origin.line;
		if (is_plain_word(&key, "<<"))
			merged = (struct node){ TAKE(member.value), member.origin, 0 };
		else
			put_member(out->value, json_object_get_string(key.value),
				   is_null(&member) ? NULL : TAKE(member.value), member.origin);
	}
	return -1;
}

static uint64_t anchor_hash(const yaml_char_t *name)
{
	return hash_bytes(HASH_START, name, strlen((const char *)name));
}

/* A copy, since each place decides for itself what type a plain scalar has. */
static int read_alias(struct reader *reader, size_t depth, struct node *out, struct error *err)
{
	const yaml_char_t *name = reader->event.data.alias.anchor;
	const struct anchor *anchor = map_get(&reader->anchors, anchor_hash(name));

	if (!anchor) {
		error_fill(err, EINVAL, "*%s is an alias, and no value before it has that anchor",
			   (const char *)name);
		error_advise(err, "mark a value above with &%s, or " QUOTE_HINT,
			     (const char *)name);
		return error_at_mark(reader->event.start_mark, err);
	}
	if (count(reader, anchor->extent, depth + anchor->node.height, err) < 0)
		return -1;
	out->value = json_copy(anchor->node.value);
	out->origin.plain = anchor->node.origin.plain;
	out->height = anchor->node.height;
	return 0;
}

static int read_container(struct reader *reader, size_t depth, struct node *out, struct error *err)
{
	const yaml_event_t *event = &reader->event;
	bool is_list = event->type == YAML_SEQUENCE_START_EVENT;

	if (check_tag(reader,
		      is_list ? event->data.sequence_start.tag : event->data.mapping_start.tag,
		      err) < 0 ||
	    count(reader, (struct extent){ .values = 1 }, depth + 1, err) < 0)
		return -1;
	out->height = 1;
	return (is_list ? read_list : read_object)(reader, depth, out, err);
}

/* Starts at the node's first event and ends at its last. `out` needs node_free after a failure. */
static int read_node(struct reader *reader, size_t depth, struct node *out, struct error *err)
{
	const yaml_event_t *event = &reader->event;

	out->origin.line = event->start_mark.line + 1;
	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(reader, depth, out, err);

	bool is_scalar = event->type == YAML_SCALAR_EVENT;
	const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
				  : event->type == YAML_SEQUENCE_START_EVENT
					  ? event->data.sequence_start.anchor
					  : event->data.mapping_start.anchor;
	uint64_t hash = name ? anchor_hash(name) : 0;
	struct extent before = reader->total;

	if ((is_scalar ? read_scalar(reader, out, err) : read_container(reader, depth, out, err)) <
	    0)
		return -1;
	if (!hash)
		return 0;

	struct anchor anchor = {
		.node = { json_object_get(out->value), out->origin, out->height },
		.extent = { reader->total.values - before.values,
			    reader->total.bytes - before.bytes },
	};

	anchor_free(map_get(&reader->anchors, hash));
	map_put(&reader->anchors, hash, xmemdup(&anchor, sizeof(anchor)));
	return 0;
}

int yaml_parse(const char *text, struct json_object **out, struct error *err)
{
	AUTO(reader_free) struct reader reader = { .text = text };
	AUTO_JSON struct json_object *document = NULL;

	xcheck(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
	yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
	while (reader.event.type != YAML_STREAM_END_EVENT) {
		AUTO(node_free) struct node root = { 0 };

		if (advance(&reader, err) < 0)
			return -1;
		if (reader.event.type != YAML_DOCUMENT_START_EVENT)
			continue;

		yaml_mark_t start = reader.event.start_mark;

		if (advance(&reader, err) < 0 || read_node(&reader, 0, &root, err) < 0)
			return -1;
		if (root.value && document) {
			error_fill(err, EINVAL, "a second document starts here");
			error_advise(err, "remove the ---, or give each document its own file");
			return error_at_mark(start, err);
		}
		if (root.value)
			document = TAKE(root.value);
	}
	if (!document)
		return error_set(err, "it is empty");
	*out = TAKE(document);
	return 0;
}
