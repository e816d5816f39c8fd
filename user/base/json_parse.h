/* Turns JSON text into json-c's values, within limits. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#include <json-c/json.h>

#define JSON_FILE_LIMIT ((size_t)64 << 20)
#define JSON_DEPTH_LIMIT 32
/* json-c takes 800 bytes for "{}". A plan that fits in a file stays below both. */
#define JSON_VALUE_LIMIT 4000000
#define JSON_CONTAINER_LIMIT 1000000

#define AUTO_JSON AUTO(json_object_put_at)
DEFINE_AUTO(struct json_object *, json_object_put)

/* Fails with E2BIG if the text has too many values. It allocates nothing. */
int json_check_size(const char *text, struct error *err);
/* For what a program wrote. NULL if it is not JSON, or has too many values. */
struct json_object *json_parse_leniently(const char *text);
/*
 * Strict JSON. Also rejects what json-c would silently change: a repeated key, and an integer
 * beyond 64 bits. Errors start with the line and column.
 */
int json_parse(const char *text, struct json_object **out, struct error *err);
int json_read_file(const char *path, struct json_object **out, struct error *err);
