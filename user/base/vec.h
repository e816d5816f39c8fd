/* Growable arrays. A zeroed array is empty; adding may move the items. */
#pragma once

#include "base/memory.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Appends a zeroed item and yields its address. */
#define VEC_ADD(vec)                                                                               \
	((vec)->items = vec_grow((vec)->items, (vec)->count, &(vec)->capacity,                     \
				 sizeof(__typeof__(*(vec)->items))),                               \
	 &(vec)->items[(vec)->count++])

#define VEC_EACH(item, vec)                                                                        \
	for (__typeof__(*(vec)->items) *item = (vec)->items;                                       \
	     item && item < (vec)->items + (vec)->count; item++)

#define VEC_SORT(vec, compare)                                                                     \
	vec_sort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare)

#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

void *vec_grow(void *items, size_t count, size_t *capacity, size_t size)
	__attribute__((returns_nonnull));
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* A list that owns its strings. Once it has any, `items` ends with NULL, as an argv does. */
struct strings {
	char **items;
	size_t count, capacity;
};

void strings_take(struct strings *list, char *text);
void strings_add(struct strings *list, const char *text);
void strings_add_all(struct strings *list, const struct strings *more);
void strings_add_argv(struct strings *list, char *const *argv);
/* Adds the pieces of `text` between any of the `separators`, leaving out empty ones. */
void strings_split(struct strings *list, const char *text, const char *separators);
char *strings_join(const struct strings *list, const char *separator);
/* The index of `text`, or -1. */
long strings_find(const struct strings *list, const char *text);
void strings_sort(struct strings *list);
void strings_free(struct strings *list);
