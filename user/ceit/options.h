/* CeitInspector's JSON, and its option_list.json. */
#pragma once

#include "base/json_write.h"

/* As json_read_file, but the last of a repeated key counts, as in Python. */
int ceit_read_json(const char *path, struct json_object **out, struct error *err);
/* How many members the map has; they must be "1" to that number. */
int ceit_count(struct json_cursor map, size_t *out, struct error *err);
struct json_cursor ceit_numbered(struct json_cursor map, size_t number);
/* Appends the options to `out`, as a target has them. */
int ceit_convert_list(struct json_cursor root, struct json_object *out, struct error *err);
/* A list of options, in sysfault's format or in CeitInspector's, as a target's "options". */
int ceit_read_any_list(const char *path, struct json_object **out, struct error *err);
