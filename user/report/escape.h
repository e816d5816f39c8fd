/* Escapes untrusted text for HTML, XML and JSON. */
#pragma once

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>

/*
 * As fprintf, for HTML and XML, with only %s, %zu and PRIu64. Each %s is escaped, and is safe in a
 * quoted attribute too. Control characters and invalid UTF-8 in it are escaped, as \x1b.
 */
void escape_print(FILE *out, const char *format, ...) PRINTF(2);
/* As %s, but line ends and tabs stay. */
void escape_lines(FILE *out, const char *text);

/* Serialised JSON with no control character left for a terminal to act on. */
void escape_json(FILE *out, const char *json);
/* The same for a <script> element, which must not hold a "<". Returns the bytes written. */
size_t escape_script_json(FILE *out, const char *json);
