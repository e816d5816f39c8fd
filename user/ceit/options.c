#include "ceit/options.h"

#include "base/file.h"
#include "misconf/option.h"

#include <stdio.h>

int ceit_read_json(const char *path, struct json_object **out, struct error *err)
{
	AUTO(text_free) struct text text = { 0 };

	if (file_read_text(path, JSON_FILE_LIMIT, &text, err) < 0)
		return -1;
	if (json_check_size(text_string(&text), err) < 0)
		return error_wrap(err, "%s", path);

	struct json_tokener *tokener = xcheck(json_tokener_new_ex(JSON_DEPTH_LIMIT));

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	*out = json_tokener_parse_ex(tokener, text_string(&text), (int)text.length + 1);
	json_tokener_free(tokener);
	/* The strict reader says what is wrong, and where. */
	if ((!*out && json_parse(text_string(&text), out, err) < 0) ||
	    json_require(json_root(*out), err) < 0 ||
	    json_expect(json_root(*out), json_type_object, err) < 0)
		return error_wrap(err, "%s", path);
	return 0;
}

struct json_cursor ceit_numbered(struct json_cursor map, size_t number)
{
	struct json_cursor member = { 0 };
	char name[24];

	snprintf(name, sizeof(name), "%zu", number);
	snprintf(member.path, sizeof(member.path), "%.100s%s%s", map.path,
		 map.path[0] ? "." : "entry ", name);
	member.value = json_child(map.value, name);
	return member;
}

int ceit_count(struct json_cursor map, size_t *out, struct error *err)
{
	if (json_require(map, err) < 0 || json_expect(map, json_type_object, err) < 0)
		return -1;
	*out = json_object_object_length(map.value);
	for (size_t number = 1; number <= *out; number++) {
		struct json_cursor member = ceit_numbered(map, number);

		if (json_require(member, err) < 0)
			return error_hint(err, "number the entries from \"1\", without gaps");
		if (json_expect(member, json_type_object, err) < 0)
			return -1;
	}
	return 0;
}

static int add_part(struct json_cursor cursor, struct json_object *parts, struct error *err)
{
	const char *text = json_object_get_string(cursor.value);

	if (!json_object_is_type(cursor.value, json_type_int) &&
	    (json_require(cursor, err) < 0 || json_get_string(cursor, &text, err) < 0))
		return -1;

	AUTO_FREE char *part = step_replace(text, "~", " ");

	json_append(parts, json_new_string(part));
	return 0;
}

static int convert_value(struct json_cursor entry, struct json_object *parts, struct error *err)
{
	if (!json_member(entry, "value1").value)
		return add_part(json_member(entry, "value"), parts, err);
	for (size_t number = 1;; number++) {
		AUTO_FREE char *name = xformat("value%zu", number);
		struct json_cursor part = json_member(entry, name);

		if (!part.value)
			return 0;
		if (add_part(part, parts, err) < 0)
			return -1;
	}
}

/* A real list has an option with one value more than it has constraints. */
static void join_spare_parts(struct json_object *parts, const char *type)
{
	size_t wanted = 1;

	for (; (type = strchr(type, '|')); type++)
		wanted++;
	while (json_count(parts) > wanted) {
		AUTO_FREE char *joined = xformat("%s %s", json_string_at(parts, wanted - 1),
						 json_string_at(parts, wanted));

		json_object_array_put_idx(parts, wanted - 1, json_new_string(joined));
		json_object_array_del_idx(parts, wanted, 1);
	}
}

static int convert_option(struct json_cursor entry, struct json_object *option, struct error *err)
{
	struct json_cursor key = json_member(entry, "key"), type = json_member(entry, "constraint");
	const char *key_text = "", *type_text = "", *locale = "";

	if (json_require(key, err) < 0 || json_get_string(key, &key_text, err) < 0 ||
	    json_require(type, err) < 0 || json_get_string(type, &type_text, err) < 0 ||
	    json_get_string(json_member(entry, "locale"), &locale, err) < 0)
		return -1;
	json_put_string(option, "key", key_text);
	json_put_string(option, "type", type_text);
	if (*locale)
		json_put(option, "section", json_new_bytes(locale, strcspn(locale, "|")));
	if (convert_value(entry, json_put(option, "value", json_new_array()), err) < 0)
		return -1;
	join_spare_parts(json_child(option, "value"), type_text);
	entry.value = option;
	return option_check(entry, err);
}

int ceit_convert_list(struct json_cursor root, struct json_object *out, struct error *err)
{
	struct json_cursor list = json_member(root, "optionList");
	size_t count = 0;

	if (ceit_count(list, &count, err) < 0)
		return -1;
	for (size_t number = 1; number <= count; number++)
		if (convert_option(ceit_numbered(list, number), json_append(out, json_new_object()),
				   err) < 0)
			return -1;
	return 0;
}

static int read_own_list(const char *path, struct json_object **out, struct error *err)
{
	static const char *const keys[] = {
		"$schema", "format", "version", "note", "options", NULL
	};
	AUTO_JSON struct json_object *document = NULL;

	if (json_read_file(path, &document, err) < 0)
		return -1;

	struct json_cursor root = json_root(document), list = json_member(root, "options");

	if (json_expect_format(root, OPTIONS_FORMAT, OPTIONS_VERSION, err) < 0 ||
	    json_expect_keys(root, keys, err) < 0 || json_require(list, err) < 0 ||
	    json_expect(list, json_type_array, err) < 0 || options_check(list, err) < 0)
		return error_wrap(err, "%s", path);
	*out = json_object_get(list.value);
	return 0;
}

int ceit_read_any_list(const char *path, struct json_object **out, struct error *err)
{
	AUTO_JSON struct json_object *document = NULL;

	if (ceit_read_json(path, &document, err) < 0)
		return -1;
	if (!json_member(json_root(document), "optionList").value)
		return read_own_list(path, out, err);
	*out = json_new_array();
	if (ceit_convert_list(json_root(document), *out, err) < 0)
		return error_wrap(err, "%s", path);
	return 0;
}
