/* CeitInspector's JSON, and its option_list.json. */
#pragma once

#include "base/json_write.h"

/* As json_read_file, but the last of a repeated key counts, as in Python. */
int ceit_read_json(const char *path, struct json_object **out, struct error *err);
/* Counts the members of the map, whose keys must be "1" to that count. */
int ceit_count(struct json_cursor map, size_t *out, struct error *err);
struct json_cursor ceit_numbered(struct json_cursor map, size_t number);
/* Appends the options to `out`, in a target's format. */
int ceit_convert_list(struct json_cursor root, struct json_object *out, struct error *err);
/* Reads an option list, in sysfault's format or CeitInspector's, as a target's "options". */
int ceit_read_any_list(const char *path, struct json_object **out, struct error *err);
