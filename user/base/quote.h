/* Escapes untrusted bytes for display, or for a shell. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* Appends valid UTF-8: each invalid byte becomes \xNN. */
void quote_utf8(struct text *out, const char *bytes, size_t length);
/* As quote_utf8, and control characters too, line ends included. For terminals. */
char *quote_printable(const char *bytes, size_t length);
char *quote_string(const char *string);
/* One word for a POSIX shell; quoted only where it has to be. */
void quote_shell(struct text *out, const char *word);
char *quote_command(const struct strings *argv);
