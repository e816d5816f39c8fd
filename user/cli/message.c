#include "cli/message.h"

#include "base/quote.h"

#include <stdarg.h>
#include <stdio.h>

static void print(const char *label, const char *text)
{
	AUTO(strings_free) struct strings lines = { 0 };

	strings_split(&lines, text, "\n");
	VEC_EACH(line, &lines) {
		AUTO_FREE char *printable = quote_string(*line);

		fprintf(stderr, "%s%s\n", line == lines.items ? label : "    ", printable);
	}
}

void message(const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	print("sysfault: ", xcheck(length < 0 ? NULL : text));
}

void message_error(const struct error *err)
{
	print("sysfault: error: ", err->message);
	print("sysfault: hint: ", err->hint);
}

int message_finish(int status)
{
	struct error err;

	errno = EIO;
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	error_fill_errno(&err, "cannot write to standard output");
	message_error(&err);
	return EXIT_SYSFAULT;
}
