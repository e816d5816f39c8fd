#include "model/package.h"

#include "base/optional.h"
#include "base/path.h"

static const char *const runtime_names[] = {
	[LANGUAGE_GO] = "Go's library",		[LANGUAGE_RUST] = "Rust's library",
	[LANGUAGE_PYTHON] = "Python's library", [LANGUAGE_JAVA] = "the JDK",
	[LANGUAGE_JAVASCRIPT] = "Node.js",	[LANGUAGE_SHELL] = "the shell",
};

/* What follows the last `marker`; NULL if there is none. */
static const char *after_last(const char *text, const char *marker)
{
	const char *rest = NULL;

	for (const char *found = text; (found = strstr(found, marker)); found++)
		rest = found + strlen(marker);
	return rest;
}

/* The start of `text`, with `count` parts that end in one of `separators`. */
static char *first_parts(const char *text, const char *separators, size_t count)
{
	size_t length = strcspn(text, separators);

	while (--count && text[length])
		length += 1 + strcspn(text + length + 1, separators);
	return xstrndup(text, length);
}

/* A Go function's name is its package's path, a dot, and the rest. */
static char *go_package(const char *function)
{
	AUTO_FREE char *name = first_parts(function, "[(", 1);
	const char *last = path_last(name);

	return xstrndup(name, last - name + strcspn(last, "."));
}

char *frame_package(const struct frame *frame)
{
	const char *module = or_empty(frame->module), *function = or_empty(frame->function);
	const char *installed = after_last(module, "-packages/");
	const char *required = after_last(module, "/node_modules/");

	if (frame->language && frame->origin == ORIGIN_RUNTIME)
		return xstrdup(runtime_names[frame->language]);
	if (required)
		return first_parts(required, "/", *required == '@' ? 2 : 1);
	if (installed)
		return first_parts(installed, "/.", 1);
	if (frame->language == LANGUAGE_GO && *function)
		return go_package(function);
	if (frame->language == LANGUAGE_RUST && strstr(function, "::"))
		return first_parts(function + strspn(function, "<&"), ":", 1);
	if (frame->language == LANGUAGE_JAVA && *function)
		return first_parts(function, ".", 2);

	const char *name = path_last(module), *suffix = strstr(name, ".so");

	return xstrndup(name, suffix ? (size_t)(suffix - name) : strlen(name));
}
