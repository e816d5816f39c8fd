/* Escapes untrusted bytes for display, for JSON, or for a shell. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* Appends valid UTF-8: each invalid byte becomes \xNN. */
void quote_utf8(struct text *out, const char *bytes, size_t length);
/*
 * One line that is safe to show anywhere. As quote_utf8, and control characters too, line ends
 * included. Bidirectional controls, Unicode's line separators and what XML forbids become \uNNNN.
 */
char *quote_printable(const char *bytes, size_t length);
char *quote_string(const char *string);
/*
 * The same JSON text, with \uNNNN for each character beyond ASCII that quote_printable escapes, and
 * for DEL. NULL if it has none.
 */
char *quote_json(const char *json);

/*
 * One word for a POSIX shell, which reads it back byte for byte. It is quoted only where it has to
 * be, and holds nothing that quote_printable would change.
 */
void quote_shell(struct text *out, const char *word);
char *quote_command(const struct strings *argv);
/* A command as a name rather than a line to paste: unprintable bytes are left as they are. */
char *quote_command_label(const struct strings *argv);
