/*
 * Reads JSON that users wrote. A cursor carries each value's path, such as "rules[3].paths", so
 * that every error can name it. In what document.h has loaded, it carries the line too.
 */
#pragma once

#include "base/error.h"
#include "base/json_origin.h"
#include "base/json_parse.h"
#include "base/vec.h"

#include <json-c/json.h>

struct json_cursor {
	struct json_object *value; /* NULL when absent or null */
	char path[160];
	struct json_slot slot;
	struct json_origin origin; /* of an absent value: the line of the object that lacks it */
};

struct json_cursor json_root(struct json_object *value);
/* Keys match in any letter case, but the exact spelling comes first. */
struct json_cursor json_member(struct json_cursor object, const char *key);
struct json_cursor json_item(struct json_cursor array, size_t index);
/* 0 for anything but an array. */
size_t json_length(struct json_cursor array);

/* Whether it is a string, or a plain scalar of YAML such as 8080 or true. */
bool json_is_text(struct json_cursor cursor);

void json_prefix_place(struct json_cursor cursor, struct error *err);
/* Prefixes the message with the cursor's line and path. Yields -1. */
#define json_error_at(cursor, err) (json_prefix_place(cursor, err), -1)

/* Fails if the value is absent. */
int json_require(struct json_cursor cursor, struct error *err);

/* These accept an absent value, and then leave `out` alone. */
int json_expect(struct json_cursor cursor, enum json_type type, struct error *err);
/* An object with no key beyond `keys`, which ends with NULL. */
int json_expect_keys(struct json_cursor cursor, const char *const *keys, struct error *err);
/* The string belongs to the document. A plain scalar of YAML becomes one there, as typed. */
int json_get_string(struct json_cursor cursor, const char **out, struct error *err);
/* A list of strings, or one string. */
int json_get_strings(struct json_cursor cursor, struct strings *out, struct error *err);
int json_get_u64(struct json_cursor cursor, uint64_t min, uint64_t max, uint64_t *out,
		 struct error *err);
int json_get_bool(struct json_cursor cursor, bool *out, struct error *err);

/* Checks "format" and "version" of one of sysfault's own files. */
int json_expect_format(struct json_cursor root, const char *format, uint64_t newest,
		       struct error *err);

/* For JSON that sysfault made itself. What is absent reads as NULL, "", 0 or false. */
struct json_object *json_child(struct json_object *object, const char *key);
const char *json_text(struct json_object *object, const char *key);
uint64_t json_number(struct json_object *object, const char *key);
bool json_flag(struct json_object *object, const char *key);
size_t json_count(struct json_object *array);
struct json_object *json_at(struct json_object *array, size_t index);
const char *json_string_at(struct json_object *array, size_t index);
