#include "base/codec.h"

#include "base/clock.h"

#include <assert.h>
#include <string.h>

#define SECONDS_DECIMALS 4

const struct codec string_codec = { .kind = CODEC_STRING, .size = sizeof(char *) };
const struct codec bytes_codec = { .kind = CODEC_BYTES, .size = sizeof(char *) };
const struct codec strings_codec = { CODEC_STRINGS, sizeof(struct strings), .item = &string_codec };
const struct codec byte_strings_codec = { CODEC_STRINGS, sizeof(struct strings),
					  .item = &bytes_codec };
const struct codec u64_codec = { .kind = CODEC_U64, .size = sizeof(uint64_t) };
const struct codec int_codec = { .kind = CODEC_INT, .size = sizeof(int) };
const struct codec bool_codec = { .kind = CODEC_BOOL, .size = sizeof(bool) };
const struct codec seconds_codec = { .kind = CODEC_SECONDS, .size = sizeof(uint64_t) };

/* The layout of every VEC, and of struct strings. It is copied in and out, never aliased. */
struct list {
	char *items;
	size_t count, capacity;
};

static struct list list_at(const void *value)
{
	struct list list;

	memcpy(&list, value, sizeof(list));
	return list;
}

static void *pointer_at(const void *value)
{
	void *pointer;

	memcpy(&pointer, value, sizeof(pointer));
	return pointer;
}

static const struct codec_field *variant_of(const struct codec *codec, const void *value)
{
	return codec->variant ? codec->variant(value) : NULL;
}

#define FIELDS_EACH(field, rows)                                                                   \
	for (const struct codec_field *field = (rows); field && field->codec; field++)

static bool is_empty(const struct codec *codec, const void *value);

static bool fields_are_empty(const struct codec_field *fields, const char *value)
{
	FIELDS_EACH(field, fields)
		if (field->presence == FIELD_FLAGGED
			    ? value[field->flag_offset]
			    : !is_empty(field->codec, value + field->offset))
			return false;
	return true;
}

static bool is_empty(const struct codec *codec, const void *value)
{
	static const char zeroes[sizeof(uint64_t)];

	switch (codec->kind) {
	case CODEC_STRINGS:
	case CODEC_LIST:
		return !list_at(value).count;
	case CODEC_STRUCT:
		return fields_are_empty(codec->fields, value) &&
		       fields_are_empty(variant_of(codec, value), value);
	case CODEC_CUSTOM: {
		AUTO_JSON struct json_object *json = codec->encode(value);

		return !json;
	}
	default:
		return memcmp(value, zeroes, codec->size) == 0;
	}
}

static void encode_fields(const struct codec_field *fields, const char *value,
			  struct json_object *object)
{
	FIELDS_EACH(field, fields) {
		const void *member = value + field->offset;

		assert(field->size == field->codec->size);
		if ((field->presence == FIELD_FLAGGED && !value[field->flag_offset]) ||
		    (field->presence == FIELD_OPTIONAL && is_empty(field->codec, member)))
			continue;
		if (!field->key)
			codec_encode_into(field->codec, member, object);
		else if (json_object_object_add(object, field->key,
						codec_encode(field->codec, member)) < 0)
			xcheck(NULL);
	}
}

void codec_encode_into(const struct codec *codec, const void *value, struct json_object *object)
{
	encode_fields(codec->fields, value, object);
	encode_fields(variant_of(codec, value), value, object);
}

static struct json_object *encode_list(const struct codec *item, struct list list)
{
	struct json_object *array = json_new_array();

	for (size_t i = 0; i < list.count; i++)
		json_append(array, codec_encode(item, list.items + i * item->size));
	return array;
}

static struct json_object *encode_seconds(uint64_t ns)
{
	AUTO_FREE char *text = xformat("%.*f", SECONDS_DECIMALS, clock_seconds(ns));

	return xcheck(json_object_new_double_s(clock_seconds(ns), text));
}

static struct json_object *encode_enum(const struct codec *codec, unsigned number)
{
	const char *name = number < codec->name_count ? codec->names[number] : NULL;

	return name ? json_new_string(name) : NULL;
}

struct json_object *codec_encode(const struct codec *codec, const void *value)
{
	struct json_object *object = NULL;

	switch (codec->kind) {
	case CODEC_STRING:
		return pointer_at(value) ? json_new_string(pointer_at(value)) : NULL;
	case CODEC_BYTES:
		return pointer_at(value) ? xcheck(json_object_new_string(pointer_at(value))) : NULL;
	case CODEC_STRINGS:
	case CODEC_LIST:
		return encode_list(codec->item, list_at(value));
	case CODEC_U64:
		return xcheck(json_object_new_uint64(*(const uint64_t *)value));
	case CODEC_INT:
		return xcheck(json_object_new_int(*(const int *)value));
	case CODEC_BOOL:
		return xcheck(json_object_new_boolean(*(const bool *)value));
	case CODEC_SECONDS:
		return encode_seconds(*(const uint64_t *)value);
	case CODEC_ENUM:
		return encode_enum(codec, *(const unsigned *)value);
	case CODEC_POINTER:
		return pointer_at(value) ? codec_encode(codec->item, pointer_at(value)) : NULL;
	case CODEC_STRUCT:
		object = json_new_object();
		codec_encode_into(codec, value, object);
		break;
	case CODEC_CUSTOM:
		return codec->encode(value);
	}
	return object;
}

static void decode_fields(const struct codec_field *fields, struct json_object *object, char *value)
{
	FIELDS_EACH(field, fields) {
		struct json_object *member = field->key ? json_child(object, field->key) : object;

		assert(field->size == field->codec->size);
		codec_decode(field->codec, member, value + field->offset);
		if (field->presence == FIELD_FLAGGED && member)
			*(bool *)(value + field->flag_offset) = true;
	}
}

static void decode_list(const struct codec *item, struct json_object *array, void *value)
{
	size_t count = json_count(array);
	/* One spare item, since struct strings ends with NULL. */
	struct list list = { count ? xcalloc(count + 1, item->size) : NULL, count,
			     count ? count + 1 : 0 };

	for (size_t i = 0; i < count; i++) {
		AUTO_JSON struct json_object *blank =
			json_at(array, i) ? NULL : json_new_string("");

		codec_decode(item, blank ? blank : json_at(array, i), list.items + i * item->size);
	}
	memcpy(value, &list, sizeof(list));
}

static unsigned decode_enum(const struct codec *codec, const char *name)
{
	for (unsigned i = 0; i < codec->name_count; i++)
		if (codec->names[i] && strcmp(codec->names[i], name) == 0)
			return i;
	return 0;
}

static uint64_t decode_seconds(double seconds)
{
	return seconds > 0 && seconds < clock_seconds(INT64_MAX)
		       ? (uint64_t)(seconds * (double)SECOND)
		       : 0;
}

void codec_decode(const struct codec *codec, struct json_object *json, void *value)
{
	void *pointer = NULL;

	if (!json)
		return;
	switch (codec->kind) {
	case CODEC_STRING:
	case CODEC_BYTES:
		*(char **)value = xstrdup(json_object_get_string(json));
		break;
	case CODEC_STRINGS:
	case CODEC_LIST:
		decode_list(codec->item, json, value);
		break;
	case CODEC_U64:
		*(uint64_t *)value = json_object_get_uint64(json);
		break;
	case CODEC_INT:
		*(int *)value = json_object_get_int(json);
		break;
	case CODEC_BOOL:
		*(bool *)value = json_object_get_boolean(json);
		break;
	case CODEC_SECONDS:
		*(uint64_t *)value = decode_seconds(json_object_get_double(json));
		break;
	case CODEC_ENUM:
		*(unsigned *)value = decode_enum(codec, json_object_get_string(json));
		break;
	case CODEC_POINTER:
		pointer = xcalloc(1, codec->item->size);
		codec_decode(codec->item, json, pointer);
		memcpy(value, &pointer, sizeof(pointer));
		break;
	case CODEC_STRUCT:
		decode_fields(codec->fields, json, value);
		decode_fields(variant_of(codec, value), json, value);
		break;
	case CODEC_CUSTOM:
		codec->decode(json, value);
		break;
	}
}

char *codec_print(const struct codec *codec, const void *value)
{
	AUTO_JSON struct json_object *json = codec_encode(codec, value);

	return xstrdup(json_line(json));
}

bool codec_parse(const struct codec *codec, const char *text, void *value)
{
	struct error ignored;

	return json_check_size(text, &ignored) == 0 && codec_parse_any_size(codec, text, value);
}

bool codec_parse_any_size(const struct codec *codec, const char *text, void *value)
{
	AUTO_JSON struct json_object *json = json_tokener_parse(text);

	codec_decode(codec, json, value);
	return json != NULL;
}

void codec_copy(const struct codec *codec, const void *value, void *copy)
{
	AUTO_JSON struct json_object *json = codec_encode(codec, value);

	codec_decode(codec, json, copy);
}

static void free_fields(const struct codec_field *fields, char *value)
{
	FIELDS_EACH(field, fields)
		codec_free(field->codec, value + field->offset);
}

void codec_free(const struct codec *codec, void *value)
{
	switch (codec->kind) {
	case CODEC_STRINGS:
	case CODEC_LIST:
		for (size_t i = 0; i < list_at(value).count; i++)
			codec_free(codec->item, list_at(value).items + i * codec->item->size);
		free(list_at(value).items);
		break;
	case CODEC_POINTER:
		if (pointer_at(value))
			codec_free(codec->item, pointer_at(value));
		free(pointer_at(value));
		break;
	case CODEC_STRING:
	case CODEC_BYTES:
		free(pointer_at(value));
		break;
	case CODEC_STRUCT:
		/* The variant first, while its tag is still there. */
		free_fields(variant_of(codec, value), value);
		free_fields(codec->fields, value);
		break;
	case CODEC_CUSTOM:
		if (codec->release)
			codec->release(value);
		break;
	default:
		break;
	}
	memset(value, 0, codec->size);
}
