#include "language/bash.h"

#include <limits.h>

#define TABLE_OFFSET 32 /* in a context of variables */
#define ARRAY_WORDS 5	/* the list's head is among them; its place differs by version */
#define MAX_CHAIN 64

struct hash_table {
	uint64_t buckets;
	uint32_t count;
};

struct bucket {
	uint64_t next, key, variable;
};

struct element {
	int64_t index; /* -1 in the head of the ring */
	uint64_t value, next;
};

bool bash_open(const struct loaded_module *module, struct bash *out)
{
	*out = (struct bash){ module_symbol(module, "global_variables"),
			      module_symbol(module, "line_number"),
			      module_symbol(module, "executing") };
	return out->globals && out->line && out->executing;
}

static uint64_t word_at(pid_t tid, uint64_t address)
{
	uint64_t word = 0;

	return memory_read_all(tid, address, &word, sizeof(word)) ? word : 0;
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
	uint64_t address = word_at(tid, word_at(tid, bash->globals) + TABLE_OFFSET);
	struct hash_table table;
	struct bucket bucket;

	if (!memory_read_all(tid, address, &table, sizeof(table)) || !table.count)
		return 0;
	address = word_at(tid,
			  table.buckets + (hash_name(name) & (table.count - 1)) * sizeof(address));
	for (int i = 0; i < MAX_CHAIN && memory_read_all(tid, address, &bucket, sizeof(bucket));
	     i++, address = bucket.next) {
		AUTO_FREE char *key = string_at(tid, bucket.key);

		if (strcmp(key, name) == 0)
			return word_at(tid, bucket.variable + sizeof(address));
	}
	return 0;
}

static bool read_array(const struct bash *bash, pid_t tid, const char *name, struct strings *out)
{
	uint64_t words[ARRAY_WORDS] = { 0 };
	struct element element = { 0 };

	memory_read(tid, find_global(bash, tid, name), words, sizeof(words));
	for (size_t i = 0; i < ARRAY_WORDS && element.index != -1; i++)
		memory_read(tid, words[i], &element, sizeof(element));
	if (element.index != -1)
		return false;
	while (out->count < MAX_SOURCE_FRAMES &&
	       memory_read_all(tid, element.next, &element, sizeof(element)) && element.index != -1)
		strings_take(out, string_at(tid, element.value));
	return true;
}

bool bash_read(const struct bash *bash, pid_t tid, struct backtrace *out)
{
	AUTO(strings_free) struct strings files = { 0 };
	AUTO(strings_free) struct strings functions = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	/* Between commands, the line is the parser's. */
	if (!(uint32_t)word_at(tid, bash->executing))
		return true;
	if (!read_array(bash, tid, "BASH_SOURCE", &files) ||
	    !read_array(bash, tid, "FUNCNAME", &functions) ||
	    !read_array(bash, tid, "BASH_LINENO", &lines))
		return false;
	for (size_t i = 0; i < files.count && i < functions.count && i < lines.count; i++) {
		uint64_t line = i ? strtoull(lines.items[i - 1], NULL, 10)
				  : (uint32_t)word_at(tid, bash->line);

		backtrace_add(out, &(struct frame){ files.items[i], line, functions.items[i],
						    files.items[i], .line = line });
	}
	return true;
}
