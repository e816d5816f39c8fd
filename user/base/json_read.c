#include "base/json_read.h"

#include "base/number.h"
#include "base/suggest.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

struct json_cursor json_root(struct json_object *value)
{
	struct json_cursor root = { .value = value };

	/* The document's line is that of its first key. */
	if (json_object_is_type(value, json_type_object) && json_object_object_length(value)) {
		struct json_object_iterator first = json_object_iter_begin(value);
		struct json_slot slot = { .parent = value,
					  .key = json_object_iter_peek_name(&first) };

		root.origin.line = json_origin_get(slot).line;
	}
	return root;
}

/* Without an origin of its own, the cursor keeps its parent's line. */
static void enter_slot(struct json_cursor *cursor, struct json_slot slot)
{
	struct json_origin origin = json_origin_get(slot);

	cursor->slot = slot;
	if (origin.line)
		cursor->origin = origin;
}

struct json_cursor json_member(struct json_cursor object, const char *key)
{
	struct json_cursor member = { .origin.line = object.origin.line };
	const char *spelled = NULL;

	snprintf(member.path, sizeof(member.path), "%.110s%s%.40s", object.path,
		 object.path[0] ? "." : "", key);
	if (!json_object_is_type(object.value, json_type_object))
		return member;
	json_object_object_foreach(object.value, name, value) {
		if (strcasecmp(name, key) != 0)
			continue;
		member.value = value;
		spelled = name;
		if (strcmp(name, key) == 0)
			break;
	}
	if (spelled)
		enter_slot(&member, (struct json_slot){ .parent = object.value, .key = spelled });
	return member;
}

struct json_cursor json_item(struct json_cursor array, size_t index)
{
	struct json_cursor item = { .value = json_at(array.value, index),
				    .origin.line = array.origin.line };

	snprintf(item.path, sizeof(item.path), "%.130s[%zu]", array.path, index);
	if (index < json_length(array))
		enter_slot(&item, (struct json_slot){ .parent = array.value, .index = index });
	return item;
}

size_t json_length(struct json_cursor array)
{
	return json_count(array.value);
}

bool json_is_text(struct json_cursor cursor)
{
	enum json_type type = json_object_get_type(cursor.value);

	/* A list may have taken the place of the plain scalar. */
	return type == json_type_string || (cursor.origin.plain && type != json_type_null &&
					    type != json_type_array && type != json_type_object);
}

static int error_in_line(struct json_cursor cursor, struct error *err)
{
	return cursor.origin.line ? error_wrap(err, "line %" PRIu32, cursor.origin.line) : -1;
}

void json_prefix_place(struct json_cursor cursor, struct error *err)
{
	error_prefix(err, "%s", cursor.path[0] ? cursor.path : "the top level");
	error_in_line(cursor, err);
}

int json_require(struct json_cursor cursor, struct error *err)
{
	if (cursor.value)
		return 0;
	error_fill(err, EINVAL, "a value is missing");
	if (cursor.origin.plain)
		error_advise(err, "give it one; as text, write \"\", \"null\" or \"~\" in quotes");
	else
		error_advise(err, cursor.slot.parent ? "give it one" : "add it");
	return json_error_at(cursor, err);
}

static const char *type_name(enum json_type type)
{
	static const char *const names[] = {
		[json_type_null] = "null",	   [json_type_boolean] = "true or false",
		[json_type_double] = "a fraction", [json_type_int] = "a whole number",
		[json_type_object] = "an object",  [json_type_array] = "a list",
		[json_type_string] = "a string",
	};

	return names[type];
}

static const char *type_remedy(enum json_type wanted, enum json_type found)
{
	static const char *const remedies[] = {
		[json_type_null] = "remove it",
		[json_type_boolean] = "write true or false, without quotes",
		[json_type_double] = "write a number such as 0.5, without quotes",
		[json_type_int] = "write it in digits alone, without quotes or leading zeros",
		[json_type_object] = "write keys and their values, as in {\"KEY\": VALUE}",
		[json_type_array] = "put the items in brackets, as in [FIRST, SECOND]",
		[json_type_string] = "put the text in quotes",
	};

	if (wanted == json_type_string && found == json_type_array)
		return "give a single text, in quotes if it starts with [";
	return remedies[wanted];
}

/* So that the document reads the same once it has been stored as JSON. */
static struct json_object *as_string(struct json_cursor cursor)
{
	if (json_object_is_type(cursor.value, json_type_string))
		return cursor.value;

	struct json_object *string =
		xcheck(json_object_new_string(json_object_get_string(cursor.value)));

	json_slot_replace(cursor.slot, string);
	return string;
}

int json_expect(struct json_cursor cursor, enum json_type type, struct error *err)
{
	if (!cursor.value || json_object_is_type(cursor.value, type))
		return 0;
	if (type == json_type_string && json_is_text(cursor)) {
		as_string(cursor);
		return 0;
	}
	error_fill(err, EINVAL, "expected %s, found %s", type_name(type),
		   type_name(json_object_get_type(cursor.value)));
	error_advise(err, "%s", type_remedy(type, json_object_get_type(cursor.value)));
	return json_error_at(cursor, err);
}

static int error_unknown_key(const char *name, const char *const *keys, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	AUTO(text_free) struct text known = { 0 };

	for (const char *const *key = keys; *key; key++) {
		suggestion_offer(&nearest, *key);
		text_format(&known, "%s%s", key == keys ? "the keys here are " : ", ", *key);
	}
	error_fill(err, EINVAL, "unknown key \"%s\"", name);
	return suggestion_hint(&nearest, text_string(&known), err);
}

int json_expect_keys(struct json_cursor cursor, const char *const *keys, struct error *err)
{
	uint64_t seen = 0;

	if (!cursor.value)
		return 0;
	if (json_expect(cursor, json_type_object, err) < 0)
		return -1;
	json_object_object_foreach(cursor.value, name, value) {
		size_t i = 0;

		(void)value;
		while (keys[i] && strcasecmp(keys[i], name) != 0)
			i++;
		if (keys[i] && !(seen >> i & 1)) {
			seen |= UINT64_C(1) << i;
			continue;
		}
		if (keys[i]) {
			error_fill(err, EINVAL, "the key \"%s\" appears twice", keys[i]);
			error_advise(err, "keep one of them");
		} else {
			error_unknown_key(name, keys, err);
		}
		cursor.origin = json_member(cursor, name).origin;
		return json_error_at(cursor, err);
	}
	return 0;
}

int json_get_string(struct json_cursor cursor, const char **out, struct error *err)
{
	if (!cursor.value)
		return 0;
	if (!json_is_text(cursor))
		return json_expect(cursor, json_type_string, err);

	struct json_object *string = as_string(cursor);

	*out = json_object_get_string(string);
	if (strlen(*out) == (size_t)json_object_get_string_len(string))
		return 0;
	error_fill(err, EINVAL, "a NUL character cannot stand here");
	error_advise(err, "remove it");
	return json_error_at(cursor, err);
}

static int add_string(struct json_cursor cursor, struct strings *out, struct error *err)
{
	const char *string = "";

	if (json_require(cursor, err) < 0 || json_get_string(cursor, &string, err) < 0)
		return -1;
	strings_add(out, string);
	return 0;
}

int json_get_strings(struct json_cursor cursor, struct strings *out, struct error *err)
{
	if (json_is_text(cursor))
		return add_string(cursor, out, err);
	if (json_expect(cursor, json_type_array, err) < 0)
		return -1;
	for (size_t i = 0; i < json_length(cursor); i++)
		if (add_string(json_item(cursor, i), out, err) < 0)
			return -1;
	return 0;
}

int json_get_u64(struct json_cursor cursor, uint64_t min, uint64_t max, uint64_t *out,
		 struct error *err)
{
	if (!cursor.value)
		return 0;
	if (json_expect(cursor, json_type_int, err) < 0)
		return -1;
	/* By way of its text, since json-c reads a negative number as an unsigned 0. */
	if (parse_decimal(json_object_get_string(cursor.value), min, max, out, err) == 0)
		return 0;
	error_advise(err, "give a number from %" PRIu64 " to %" PRIu64, min, max);
	return json_error_at(cursor, err);
}

/* YAML's other spellings of true and false. Returns whether the value is one. */
static bool read_truth_word(struct json_cursor cursor, bool *out)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (size_t i = 0; cursor.value && cursor.origin.plain && i < COUNT_OF(words); i++) {
		if (strcasecmp(json_object_get_string(cursor.value), words[i]) != 0)
			continue;
		*out = i % 2;
		json_slot_replace(cursor.slot, xcheck(json_object_new_boolean(*out)));
		return true;
	}
	return false;
}

int json_get_bool(struct json_cursor cursor, bool *out, struct error *err)
{
	if (read_truth_word(cursor, out))
		return 0;
	if (json_expect(cursor, json_type_boolean, err) < 0)
		return -1;
	if (cursor.value)
		*out = json_object_get_boolean(cursor.value);
	return 0;
}

int json_expect_format(struct json_cursor root, const char *format, uint64_t newest,
		       struct error *err)
{
	const char *found = format;
	uint64_t version = 0;

	if (json_require(root, err) < 0 || json_expect(root, json_type_object, err) < 0 ||
	    json_get_string(json_member(root, "format"), &found, err) < 0 ||
	    json_get_u64(json_member(root, "version"), 1, UINT32_MAX, &version, err) < 0)
		return -1;
	if (strcasecmp(found, format) != 0) {
		error_fill(err, EINVAL, "its format is \"%s\", where \"%s\" is needed", found,
			   format);
		error_advise(err, "check that it is the right file, or correct \"format\"");
		return error_in_line(json_member(root, "format"), err);
	}
	if (!version) {
		error_fill(err, EINVAL, "it has no version");
		error_advise(err, "add \"format\": \"%s\", \"version\": %" PRIu64, format, newest);
		return error_in_line(root, err);
	}
	if (version > newest) {
		error_fill(err, EINVAL,
			   "version %" PRIu64 " is newer than this sysfault reads (%" PRIu64 ")",
			   version, newest);
		error_advise(err, "upgrade sysfault");
		return error_in_line(json_member(root, "version"), err);
	}
	return 0;
}

struct json_object *json_child(struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

const char *json_text(struct json_object *object, const char *key)
{
	const char *text = json_object_get_string(json_child(object, key));

	return text ? text : "";
}

uint64_t json_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_child(object, key));
}

bool json_flag(struct json_object *object, const char *key)
{
	return json_object_get_boolean(json_child(object, key));
}

size_t json_count(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

struct json_object *json_at(struct json_object *array, size_t index)
{
	return index < json_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

const char *json_string_at(struct json_object *array, size_t index)
{
	const char *text = json_object_get_string(json_at(array, index));

	return text ? text : "";
}
