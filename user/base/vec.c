#include "base/vec.h"

#include "base/text.h"

void *vec_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (count + 1 >= *capacity) {
		*capacity = *capacity ? *capacity * 2 : 8;
		items = xcheck(reallocarray(items, *capacity, size));
	}
	/* The spare item after the new one is what ends a list of strings. */
	memset((char *)items + count * size, 0, 2 * size);
	return items;
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

void strings_take(struct strings *list, char *text)
{
	*VEC_ADD(list) = text;
}

void strings_add(struct strings *list, const char *text)
{
	strings_take(list, xstrdup(text));
}

void strings_add_all(struct strings *list, const struct strings *more)
{
	VEC_EACH(text, more)
		strings_add(list, *text);
}

void strings_add_argv(struct strings *list, char *const *argv)
{
	for (; *argv; argv++)
		strings_add(list, *argv);
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t length = strcspn(text, separators);

		strings_take(list, xstrndup(text, length));
		text += length;
	}
}

char *strings_join(const struct strings *list, const char *separator)
{
	struct text joined = { 0 };

	for (size_t i = 0; i < list->count; i++)
		text_format(&joined, "%s%s", i ? separator : "", list->items[i]);
	return text_take(&joined);
}

long strings_find(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return (long)i;
	return -1;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	VEC_SORT(list, compare_strings);
}

void strings_free(struct strings *list)
{
	VEC_EACH(text, list)
		free(*text);
	VEC_FREE(list);
}
