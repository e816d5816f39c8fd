#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void *xcheck(void *allocation)
{
	if (!allocation) {
		fputs("sysfault: out of memory\n", stderr);
		_exit(EXIT_SYSFAULT);
	}
	return allocation;
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ? count : 1, size));
}

void *xmemdup(const void *bytes, size_t length)
{
	void *copy = xcalloc(length, 1);

	return length ? memcpy(copy, bytes, length) : copy;
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return xcheck(strndup(text, length));
}

char *xformat(const char *format, ...)
{
	char *text = NULL;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return xcheck(length < 0 ? NULL : text);
}
