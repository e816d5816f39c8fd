#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static void append(struct error *err, const char *cause)
{
	size_t used = strlen(err->message);

	snprintf(err->message + used, sizeof(err->message) - used, ": %s", cause);
}

void error_fill(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	err->code = code;
	err->hint[0] = '\0';
}

void error_fill_errno(struct error *err, const char *format, ...)
{
	va_list args;

	err->code = errno;
	err->hint[0] = '\0';
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append(err, strerror(err->code));
}

void error_prefix(struct error *err, const char *format, ...)
{
	AUTO_FREE char *cause = xstrdup(err->message);
	va_list args;

	/* However long the context is, the cause must still fit behind it. */
	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message) / 4, format, args);
	va_end(args);
	append(err, cause);
}

void error_advise(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->hint, sizeof(err->hint), format, args);
	va_end(args);
}
