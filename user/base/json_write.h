/* Building JSON. Strings become valid UTF-8 on the way in; a NULL string adds nothing. */
#pragma once

#include "base/json_read.h"

struct json_object *json_new_object(void);
struct json_object *json_new_array(void);
struct json_object *json_new_bytes(const char *bytes, size_t length);
struct json_object *json_new_string(const char *string);
/* An object that starts with "format" and "version". */
struct json_object *json_new_document(const char *format, int version);

/* Both take over `value` and return it. */
struct json_object *json_put(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *json_append(struct json_object *array, struct json_object *value);

void json_put_string(struct json_object *object, const char *key, const char *string);
void json_put_strings(struct json_object *object, const char *key, const struct strings *strings);
void json_put_int(struct json_object *object, const char *key, int64_t number);
void json_put_u64(struct json_object *object, const char *key, uint64_t number);
void json_put_bool(struct json_object *object, const char *key, bool truth);
void json_put_real(struct json_object *object, const char *key, double number, int decimals);

/*
 * The text has no raw control characters, bidirectional ones included. It belongs to `value`, and
 * lasts until that is next printed or freed.
 */
const char *json_line(struct json_object *value);
const char *json_pretty(struct json_object *value);
int json_write_file(const char *path, struct json_object *value, struct error *err);
