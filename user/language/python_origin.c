#include "language/python_origin.h"

#include "base/optional.h"
#include "base/path.h"

#include <ctype.h>
#include <sys/stat.h>

/* What follows "3.12", "3.13t" or "312" at the start of the text; NULL without a digit. */
static const char *after_version(const char *text)
{
	if (!text || !isdigit((unsigned char)*text))
		return NULL;
	text += strspn(text, "0123456789.");
	return text + strspn(text, "dmt");
}

/* The rest of a path in lib/python3.12/ or lib/python312.zip/; or NULL. */
static const char *in_standard_library(const char *path)
{
	for (const char *at = path; (at = strstr(at, "/lib")); at++) {
		const char *name = after_prefix(at, "/lib/python");
		const char *rest = after_version(name ? name : after_prefix(at, "/lib64/python"));

		/* A lib/python3/ may well be the user's. */
		if (rest && (*rest == '/' || after_prefix(rest, "zip/")) &&
		    memchr(at, '.', rest - at))
			return strchr(rest, '/') + 1;
	}
	return NULL;
}

static bool has_file(const char *root, const char *directory, const char *name)
{
	AUTO_FREE char *path = xformat("%s%s%s", root, directory, name);
	struct stat info;

	/* An absolute link would lead out of the root. */
	return lstat(path, &info) == 0;
}

/* A project's own bin/ has no interpreter in it. */
static bool is_installed_script(const char *root, const char *path)
{
	static const char *const places[] = { "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/",
					      "/usr/local/bin/" };
	AUTO_FREE char *directory = xstrndup(path, path_last(path) - path);

	for (size_t i = 0; i < COUNT_OF(places); i++)
		if (strcmp(directory, places[i]) == 0)
			return true;
	return path[0] == '/' && has_suffix(directory, "/bin/") &&
	       (has_suffix(directory, "/.local/bin/") || has_file(root, directory, "python3") ||
		has_file(root, directory, "../pyvenv.cfg"));
}

enum code_origin python_origin_under(const char *root, const char *file)
{
	if (strstr(file, "/site-packages/") || strstr(file, "/dist-packages/"))
		return ORIGIN_LIBRARY;
	if (after_prefix(file, "<frozen ") || in_standard_library(file))
		return ORIGIN_RUNTIME;
	return is_installed_script(root, file) ? ORIGIN_LIBRARY : ORIGIN_OWN;
}

enum code_origin python_origin(const char *file)
{
	return python_origin_under("", file);
}

bool python_loads_code(const struct frame *frame)
{
	static const struct {
		const char *frozen, *path;
		const char *function; /* NULL for all */
	} loaders[] = {
		{ "<frozen importlib._bootstrap>", "importlib/_bootstrap.py", NULL },
		{ "<frozen importlib._bootstrap_external>", "importlib/_bootstrap_external.py",
		  NULL },
		{ "<frozen zipimport>", "zipimport.py", NULL },
		{ "<frozen site>", "site.py", NULL },
		{ "<frozen getpath>", "getpath.py", NULL },
		/* Tracebacks and warnings get their source lines from it. */
		{ "<frozen linecache>", "linecache.py", NULL },
		{ "<frozen runpy>", "runpy.py", "_get_code_from_file" },
	};

	if (frame->origin != ORIGIN_RUNTIME)
		return false;
	/* A module is frozen into the interpreter, or not, by version and by options. */
	const char *path = in_standard_library(frame->module);

	for (size_t i = 0; i < COUNT_OF(loaders); i++)
		if ((path ? strcmp(path, loaders[i].path)
			  : strcmp(frame->module, loaders[i].frozen)) == 0 &&
		    (!loaders[i].function ||
		     strcmp(or_empty(frame->function), loaders[i].function) == 0))
			return true;
	return false;
}

bool python_owns_module(const char *path)
{
	const char *name = path_last(path);
	const char *rest = after_version(after_prefix(name, "python"));

	return strstr(path, "/lib-dynload/") || after_version(after_prefix(name, "libpython")) ||
	       strcmp(name, "python") == 0 || (rest && !*rest);
}
