#include "model/path_glob.h"

#include "base/path.h"

#include <fnmatch.h>
#include <limits.h>

#define WILDCARDS "*?["
#define EXACT_END "/." /* which no normalized path has */

char *glob_quote(const char *path)
{
	struct text glob = { 0 };

	for (; *path; path++) {
		if (strchr(WILDCARDS "\\", *path))
			text_add(&glob, "\\");
		text_append(&glob, path, 1);
	}
	return text_take(&glob);
}

static const char *component_start(const char *path, const char *inside)
{
	const char *slash = memrchr(path, '/', inside - path);

	return slash ? slash + 1 : path;
}

const char *glob_typed_tail(const char *typed)
{
	const char *wildcard = strpbrk(typed, WILDCARDS);

	return wildcard ? component_start(typed, wildcard) : NULL;
}

char *glob_join(const char *directory, const char *tail)
{
	AUTO_FREE char *quoted = glob_quote(directory);

	return path_join(quoted, tail);
}

void glob_make_exact(char **glob)
{
	AUTO_FREE char *plain = *glob;

	*glob = xformat("%s" EXACT_END, plain);
}

bool glob_is_exact(const char *glob)
{
	return has_suffix(glob, EXACT_END);
}

bool glob_covers(const char *glob, const char *path)
{
	/* By components, since fnmatch would let a set span a slash, and the shell does not. */
	while (*(glob += strspn(glob, "/"))) {
		path += strspn(path, "/");
		if (strcmp(glob, ".") == 0)
			return !*path;

		AUTO_FREE char *pattern = xstrndup(glob, strcspn(glob, "/"));
		AUTO_FREE char *name = xstrndup(path, strcspn(path, "/"));

		if (!*name || fnmatch(pattern, name, 0) != 0)
			return false;
		glob += strlen(pattern);
		path += strlen(name);
	}
	return true;
}

bool any_glob_covers(const struct strings *globs, const char *path)
{
	VEC_EACH(glob, globs)
		if (glob_covers(*glob, path))
			return true;
	return false;
}

/* 2 for a quoted character, and otherwise 1. */
static size_t character_length(const char *at)
{
	return at[0] == '\\' && at[1] ? 2 : 1;
}

const char *glob_split(const char *glob, struct text *directory)
{
	const char *tail = glob;

	while (*tail && !strchr(WILDCARDS, *tail))
		tail += character_length(tail);
	if (*tail)
		tail = component_start(glob, tail);
	for (; glob < tail; glob += character_length(glob))
		text_append(directory, glob + character_length(glob) - 1, 1);
	return tail;
}

/* Sets `bit` for each byte that the first `length` characters match. Returns whether any does. */
static bool accept_bytes(const char *at, size_t length, uint64_t bit, struct sf_glob *out)
{
	AUTO_FREE char *element = xstrndup(at, length);
	bool any = false;

	for (int byte = 1; byte <= UCHAR_MAX; byte++) {
		if (fnmatch(element, (char[]){ (char)byte, '\0' }, FNM_PATHNAME) == 0) {
			out->accepts[byte] |= bit;
			any = true;
		}
	}
	return any;
}

/* Compiles an element that matches one byte, and returns its length. */
static size_t compile_element(const char *at, uint64_t bit, struct sf_glob *out)
{
	/* A set ends at the first bracket with which it matches a single byte. */
	for (size_t end = 1; *at == '[' && at[end] && at[end] != '/'; end++)
		if (at[end] == ']' && accept_bytes(at, end + 1, bit, out))
			return end + 1;
	accept_bytes(at, character_length(at), bit, out);
	return character_length(at);
}

bool glob_compile(const char *tail, struct sf_glob *out)
{
	uint64_t state = 1;

	*out = (struct sf_glob){ 0 };
	while (*tail && state) {
		if (*tail == '*') {
			out->stars |= state;
			tail++;
		} else {
			state <<= 1;
			tail += compile_element(tail, state, out);
		}
	}
	out->end = state;
	return state != 0;
}
