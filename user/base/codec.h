/*
 * Converts between C types and the JSON that sysfault itself writes: the store, the workers' pipe
 * and the reports. A type's codec is a table with one row for each member. The same table encodes,
 * decodes, copies and frees the type, so each JSON key is spelled in one place.
 */
#pragma once

#include "base/json_write.h"

#include <stddef.h>

enum codec_kind {
	CODEC_STRING,  /* char *; invalid UTF-8 is escaped */
	CODEC_BYTES,   /* char *; kept byte for byte */
	CODEC_STRINGS, /* struct strings, of `item` */
	CODEC_U64,
	CODEC_INT,
	CODEC_BOOL,
	CODEC_SECONDS, /* uint64_t nanoseconds, written as seconds */
	CODEC_ENUM,    /* written as one of `names`; an unknown name decodes to 0 */
	CODEC_LIST,    /* a VEC of `item` */
	CODEC_POINTER, /* to one `item`, or NULL */
	CODEC_STRUCT,
	CODEC_CUSTOM,
};

struct codec {
	enum codec_kind kind;
	size_t size;
	const struct codec *item;
	const char *const *names;
	size_t name_count;
	const struct codec_field *fields; /* ends with a zeroed row */
	/* For a tagged union: the further fields that the tag among `fields` selects. */
	const struct codec_field *(*variant)(const void *value);

	/* CODEC_CUSTOM. `encode` returns NULL for an empty value, and `release` may be NULL. */
	struct json_object *(*encode)(const void *value);
	void (*decode)(struct json_object *json, void *value);
	void (*release)(void *value);
};

struct codec_field {
	const char *key; /* NULL puts the members of a struct into the enclosing object */
	size_t offset, size;
	const struct codec *codec;
	enum {
		FIELD_OPTIONAL, /* left out when it is zero, NULL or empty */
		FIELD_ALWAYS,
		FIELD_FLAGGED, /* present exactly when the bool at `flag_offset` is set */
	} presence;
	size_t flag_offset;
};

extern const struct codec string_codec, bytes_codec, strings_codec, byte_strings_codec, u64_codec,
	int_codec, bool_codec, seconds_codec;

#define CODEC_OF(value)                                                                            \
	_Generic((value), char *: &string_codec, const char *: &string_codec,                      \
		 struct strings: &strings_codec, uint64_t: &u64_codec, int: &int_codec,            \
		 bool: &bool_codec)
#define MEMBER_OF(type, member) (((type *)NULL)->member)
#define FIELD_ROW(type, member, key, codec, presence, flag_offset)                                 \
	{                                                                                          \
		key, offsetof(type, member), sizeof(MEMBER_OF(type, member)), codec, presence,     \
			flag_offset                                                                \
	}

/* Rows of a table. The _AS forms name the codec; the others infer it from the member's type. */
#define OPTIONAL_AS(type, member, key, codec) FIELD_ROW(type, member, key, codec, FIELD_OPTIONAL, 0)
#define ALWAYS_AS(type, member, key, codec) FIELD_ROW(type, member, key, codec, FIELD_ALWAYS, 0)
#define FLAGGED_AS(type, member, key, codec, flag)                                                 \
	FIELD_ROW(type, member, key, codec, FIELD_FLAGGED, offsetof(type, flag))
#define OPTIONAL(type, member, key)                                                                \
	OPTIONAL_AS(type, member, key, CODEC_OF(MEMBER_OF(type, member)))
#define ALWAYS(type, member, key) ALWAYS_AS(type, member, key, CODEC_OF(MEMBER_OF(type, member)))
#define FLAGGED(type, member, key, flag)                                                           \
	FLAGGED_AS(type, member, key, CODEC_OF(MEMBER_OF(type, member)), flag)

/* Initialisers of a struct codec. */
#define STRUCT_CODEC(type, rows)                                                                   \
	{                                                                                          \
		.kind = CODEC_STRUCT, .size = sizeof(type), .fields = (rows)                       \
	}
#define LIST_CODEC(item_codec)                                                                     \
	{                                                                                          \
		.kind = CODEC_LIST, .size = sizeof(struct strings), .item = (item_codec)           \
	}
#define POINTER_CODEC(item_codec)                                                                  \
	{                                                                                          \
		.kind = CODEC_POINTER, .size = sizeof(void *), .item = (item_codec)                \
	}
#define ENUM_CODEC(name_array)                                                                     \
	{                                                                                          \
		.kind = CODEC_ENUM, .size = sizeof(int), .names = (name_array),                    \
		.name_count = COUNT_OF(name_array)                                                 \
	}

/* Returns a new JSON value, or NULL for JSON's null. */
struct json_object *codec_encode(const struct codec *codec, const void *value);
/* Adds the members of a struct to an existing object. */
void codec_encode_into(const struct codec *codec, const void *value, struct json_object *object);
/* `value` starts zeroed. Members that the JSON lacks stay zero, and unknown keys are ignored. */
void codec_decode(const struct codec *codec, struct json_object *json, void *value);

/* The same with one line of JSON text. codec_parse returns false if the text is not JSON, or has
 * too many values. */
char *codec_print(const struct codec *codec, const void *value);
bool codec_parse(const struct codec *codec, const char *text, void *value);
/* For what grows with the work of the target, such as its calls or its files. */
bool codec_parse_any_size(const struct codec *codec, const char *text, void *value);

/* A deep copy into a zeroed `copy`. */
void codec_copy(const struct codec *codec, const void *value, void *copy);
/* Frees all that the encoded members own, and zeroes the value. */
void codec_free(const struct codec *codec, void *value);
