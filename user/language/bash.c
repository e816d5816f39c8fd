#include "language/bash.h"

#include <limits.h>

#define TABLE_OFFSET(word) (3 * (word) + 8) /* in a context of variables */
#define ARRAY_SIZE 40 /* the list's head is within it; its place differs by version */
#define MAX_CHAIN 64

/* The words of a bucket of a hash table. */
enum {
	BUCKET_NEXT,
	BUCKET_KEY,
	BUCKET_VARIABLE
};

struct element {
	int64_t index; /* -1 in the head of the ring */
	uint64_t value, next;
};

bool bash_open(const struct loaded_module *module, struct bash *out)
{
	*out = (struct bash){ module_symbol(module, "global_variables"),
			      module_symbol(module, "line_number"),
			      module_symbol(module, "executing"), module->file->word_size };
	return out->globals && out->line && out->executing;
}

static uint64_t word_at(const struct bash *bash, pid_t tid, uint64_t base, size_t index)
{
	uint64_t word = 0;

	return memory_read_all(tid, base + index * bash->word_size, &word, bash->word_size) ? word
											    : 0;
}

static bool read_element(const struct bash *bash, pid_t tid, uint64_t address, struct element *out)
{
	out->value = word_at(bash, tid, address + sizeof(out->index), 0);
	out->next = word_at(bash, tid, address + sizeof(out->index), 1);
	return memory_read_all(tid, address, &out->index, sizeof(out->index));
}

static char *string_at(pid_t tid, uint64_t address)
{
	char text[PATH_MAX];

	text[memory_read(tid, address, text, sizeof(text) - 1)] = '\0';
	return xstrdup(text);
}

/* FNV-1, as bash has had it since 4.4. */
static uint32_t hash_name(const char *name)
{
	uint32_t hash = 2166136261U;

	for (; *name; name++)
		hash = hash * 16777619U ^ (unsigned char)*name;
	return hash;
}

/* The address of its value; 0 if there is no such variable. */
static uint64_t find_global(const struct bash *bash, pid_t tid, const char *name)
{
	uint64_t context = word_at(bash, tid, bash->globals, 0);
	uint64_t table = word_at(bash, tid, context + TABLE_OFFSET(bash->word_size), 0);
	uint32_t count = (uint32_t)word_at(bash, tid, table, 1);

	if (!count)
		return 0;
	uint64_t bucket =
		word_at(bash, tid, word_at(bash, tid, table, 0), hash_name(name) & (count - 1));

	for (int i = 0; i < MAX_CHAIN && bucket;
	     i++, bucket = word_at(bash, tid, bucket, BUCKET_NEXT)) {
		AUTO_FREE char *key = string_at(tid, word_at(bash, tid, bucket, BUCKET_KEY));

		if (strcmp(key, name) == 0)
			return word_at(bash, tid, word_at(bash, tid, bucket, BUCKET_VARIABLE), 1);
	}
	return 0;
}

static bool read_array(const struct bash *bash, pid_t tid, const char *name, struct strings *out)
{
	uint64_t array = find_global(bash, tid, name);
	struct element element = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE / bash->word_size && element.index != -1; i++)
		read_element(bash, tid, word_at(bash, tid, array, i), &element);
	if (element.index != -1)
		return false;
	while (out->count < MAX_SOURCE_FRAMES && read_element(bash, tid, element.next, &element) &&
	       element.index != -1)
		strings_take(out, string_at(tid, element.value));
	return true;
}

bool bash_read(const struct bash *bash, pid_t tid, struct backtrace *out)
{
	AUTO(strings_free) struct strings files = { 0 };
	AUTO(strings_free) struct strings functions = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	/* Between commands, the line is the parser's. */
	if (!(uint32_t)word_at(bash, tid, bash->executing, 0))
		return true;
	if (!read_array(bash, tid, "BASH_SOURCE", &files) ||
	    !read_array(bash, tid, "FUNCNAME", &functions) ||
	    !read_array(bash, tid, "BASH_LINENO", &lines))
		return false;
	for (size_t i = 0; i < files.count && i < functions.count && i < lines.count; i++) {
		uint64_t line = i ? strtoull(lines.items[i - 1], NULL, 10)
				  : (uint32_t)word_at(bash, tid, bash->line, 0);

		backtrace_add(out, &(struct frame){ files.items[i], line, functions.items[i],
						    files.items[i], .line = line });
	}
	return true;
}
