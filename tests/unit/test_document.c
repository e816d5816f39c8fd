#include "base/document.h"
#include "base/text.h"
#include "check.h"

static struct json_object *parse(const char *name, const char *text)
{
	struct json_object *document = NULL;
	struct error err = { 0 };

	document_parse(name, text, &document, &err);
	CHECK_TEXT(err.message, "");
	return document;
}

static const char *compact(struct json_object *document)
{
	return json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN);
}

static void check_yaml(const char *yaml, const char *json)
{
	AUTO_JSON struct json_object *document = parse("f.yaml", yaml);

	CHECK_TEXT(compact(document), json);
}

static void check_error(const struct error *err, const char *start, const char *hint)
{
	AUTO_FREE char *head = xstrndup(err->message, strlen(start));

	CHECK_TEXT(strcmp(head, start) == 0 ? start : err->message, start);
	CHECK_TEXT(strstr(err->hint, hint) ? hint : err->hint, hint);
}

static void check_refused(const char *yaml, const char *start, const char *hint)
{
	struct json_object *document = NULL;
	struct error err;

	CHECK(document_parse("f.yml", yaml, &document, &err) < 0);
	check_error(&err, start, hint);
}

static void yaml_gives_the_values_that_json_would(void)
{
	check_yaml("# note\r\na: 1 # one\r\nb: [x, {c: true}]\r\n",
		   "{\"a\":1,\"b\":[\"x\",{\"c\":true}]}");
	check_yaml("---\na: |\r\n  x\r\n  y\r\nb: >-\n  x\n  y\n---\n",
		   "{\"a\":\"x\\ny\\n\",\"b\":\"x y\"}");
	check_yaml("{a: , b: ~, c: null, d: 'null', e: !!str 1, 7: \"1\"}",
		   "{\"a\":null,\"b\":null,\"c\":null,\"d\":\"null\",\"e\":\"1\",\"7\":\"1\"}");
	check_yaml("x-a: &a {p: 1, q: 1}\nx-b: &b {q: 2, r: 2}\nc: {p: 0, <<: [*a, *b]}\nd: *a",
		   "{\"c\":{\"p\":0,\"q\":1,\"r\":2},\"d\":{\"p\":1,\"q\":1}}");
}

static void a_plain_scalar_has_the_type_that_its_place_wants(void)
{
	AUTO_JSON struct json_object *document = parse(
		"f", "argv: [&p 8080, no, 010, 1.10, true, ~, -0, 1e3, 99999999999999999999]\n"
		     "port: *p\nflag: Yes\nenv: {a: 1, A: 2}");
	struct json_cursor root = json_root(document);
	AUTO(strings_free) struct strings argv = { 0 };
	const char *text = NULL;
	uint64_t port = 0;
	bool flag = false;
	struct error err;

	CHECK(json_get_strings(json_member(root, "argv"), &argv, &err) == 0);
	CHECK(json_get_u64(json_member(root, "port"), 1, 9000, &port, &err) == 0 && port == 8080);
	CHECK(json_get_bool(json_member(root, "flag"), &flag, &err) == 0 && flag);
	CHECK(json_get_string(json_member(json_member(root, "env"), "a"), &text, &err) == 0);
	CHECK_TEXT(text, "1");

	AUTO_FREE char *words = strings_join(&argv, " ");

	CHECK_TEXT(words, "8080 no 010 1.10 true ~ -0 1e3 99999999999999999999");
	CHECK_TEXT(compact(document),
		   "{\"argv\":[\"8080\",\"no\",\"010\",\"1.10\",\"true\",\"~\",\"-0\",\"1e3\","
		   "\"99999999999999999999\"],\"port\":8080,\"flag\":true,"
		   "\"env\":{\"a\":\"1\",\"A\":2}}");
}

static void check_places(const char *name, const char *text)
{
	static const char *const keys[] = { "name", "port", NULL };
	AUTO_JSON struct json_object *original = parse(name, text);
	AUTO_JSON struct json_object *document = json_copy(original);
	struct json_cursor list = json_member(json_root(document), "list");
	struct json_cursor first = json_item(list, 0), second = json_item(list, 1);
	struct error err;
	uint64_t number = 0;

	CHECK(json_get_u64(json_member(first, "port"), 1, 9, &number, &err) < 0);
	check_error(&err, "line 4: list[0].port: expected a whole number", "without quotes");
	CHECK(json_expect_keys(second, keys, &err) < 0);
	check_error(&err, "line 6: list[1]: unknown key \"prot\"", "port");
	CHECK(json_require(json_member(second, "port"), &err) < 0);
	check_error(&err, "line 5: list[1].port: a value is missing", "add it");
	CHECK(json_get_u64(json_member(second, "prot"), 1, 9, &number, &err) < 0);
	check_error(&err, "line 6: list[1].prot: ", "from 1 to 9");
	CHECK(json_expect_format(json_root(document), "f", 1, &err) < 0);
	check_error(&err, "line 7: version 2 is newer", "upgrade");
}

static void errors_name_the_line_the_key_and_the_remedy(void)
{
	check_places("f.yaml",
		     "#\nlist:\n- name: a\n  port: '1'\n- name: b\n  prot: 10\nversion: 2");
	check_places("f.json", "{\n\"l\\u0069st\": [\n{\"name\": \"]\\\"}\",\n\"port\": \"1\"},\n"
			       "{\"name\": [1.5, {}],\n\"prot\": 10}],\r\n\"version\":\n2}");
}

static void bad_yaml_is_refused(void)
{
	check_refused("# nothing\n", "f.yml: it is empty", "");
	check_refused("a: 1\nb: 2\na: 3",
		      "f.yml: line 3: the key \"a\" appears twice, first in line 1", "keep one");
	check_refused("a: 1\n---\nb: 2", "f.yml: line 2, column 1: a second document", "own file");
	check_refused("a:\n\tb: 1", "f.yml: line 2, column 1: not valid YAML: the line is indented",
		      "spaces");
	check_refused("a: b\nc: \"\\d\"", "f.yml: line 2, column 5: not valid YAML",
		      "single quotes");
	check_refused("a: b: c", "f.yml: line 1, column 5: not valid YAML", "quote text");
	check_refused("a: 1\nb: \xff", "f.yml: line 2, column 4: not valid YAML", "UTF-8");
	check_refused("a: ! grep x", "f.yml: line 1, column 4: \"!\" starts a YAML tag", "quotes");
	check_refused("a: &a [*a]", "f.yml: line 1, column 8: *a is an alias", "&a");
	check_refused("a: {{i}}", "f.yml: line 1: a key must be text", "quotes");
	check_refused("a:\n  <<: 1", "f.yml: line 2: only objects can be merged", "*NAME");
}

static void aliases_and_nesting_are_limited(void)
{
	AUTO(text_free) struct text wide = { 0 };
	AUTO(text_free) struct text deep = { 0 };
	AUTO(text_free) struct text brackets = { 0 };

	text_add(&wide, "a0: &a0 x\n");
	text_add(&deep, "a0: &a0 x\n");
	for (int i = 1; i < 100; i++) {
		text_format(&wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
		text_format(&deep, "a%d: &a%d [*a%d]\n", i, i, i - 1);
	}
	for (int i = 0; i < 100000; i++)
		text_add(&brackets, "[");
	check_refused(wide.bytes, "f.yml: line 17, column 18: with its aliases expanded",
		      "smaller");
	check_refused(deep.bytes, "f.yml: line 32, column 12: it is nested too deeply",
		      "32 levels");
	check_refused(brackets.bytes, "f.yml: line 1, column 32: it is nested too", "32 levels");
}

RUN_TESTS(TEST(yaml_gives_the_values_that_json_would),
	  TEST(a_plain_scalar_has_the_type_that_its_place_wants),
	  TEST(errors_name_the_line_the_key_and_the_remedy), TEST(bad_yaml_is_refused),
	  TEST(aliases_and_nesting_are_limited))
