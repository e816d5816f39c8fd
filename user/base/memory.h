/* Allocation that cannot fail, and clean-up that follows scope. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define EXIT_SYSFAULT 125 /* the status of sysfault's own failures */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))

/* AUTO(f) calls f(&variable) when the variable goes out of scope. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_pointee)

/* Defines NAME_at, so that AUTO(NAME_at) calls NAME on a pointer that is not NULL. */
#define DEFINE_AUTO(type, name)                                                                    \
	static inline void name##_at(type *pointer)                                                \
	{                                                                                          \
		if (*pointer)                                                                      \
			name(*pointer);                                                            \
	}

/* Moves a pointer out of a variable, so that its clean-up does nothing. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__typeof__(pointer) taken = (pointer);                                             \
		(pointer) = NULL;                                                                  \
		taken;                                                                             \
	})

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

static inline void free_pointee(void *pointer)
{
	free(*(void **)pointer);
}

/* These exit with EXIT_SYSFAULT when memory runs out. */
void *xcheck(void *allocation) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *bytes, size_t length) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
