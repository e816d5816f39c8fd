/*
 * Loads a file that the user wrote in YAML or JSON. Read the result with json_read.h, starting at
 * json_root: json_error_at then names the line too, and the caller adds the file with error_wrap.
 *
 * Where a value may be text or something else, ask json_is_text rather than json-c. Copy such a
 * document with json_copy. Once it has been read, it can be stored as JSON and read again.
 */
#pragma once

#include "base/json_read.h"

/*
 * The name decides: .yaml and .yml are YAML, and .json is JSON. Any other is JSON if its text
 * starts with "{". Top-level keys that start with "x-" are dropped; they are a place for anchors.
 * Errors start with the name.
 */
int document_parse(const char *name, const char *text, struct json_object **out, struct error *err);
int document_read_file(const char *path, struct json_object **out, struct error *err);
